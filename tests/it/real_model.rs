//! The shipped model with its real weights, on real photos.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    process::Command,
};

use photodated::{
    dating::{tiling, vector::dot},
    model::{DeviceChoice, Model, Weights},
    photo::{MemoryBudget, PhotoFile},
};

use crate::support::*;

fn cache_folder() -> PathBuf {
    dirs::cache_dir().unwrap().join("photodated")
}

fn photodated(home: &Home) -> Command {
    let mut command = home.bare_photodated();
    command.env("PHOTODATED_CACHE_DIR", cache_folder());
    command
}

fn rows(manifest: &Path) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(manifest).unwrap().deserialize().map(Result::unwrap).collect()
}

/// Evenly spaced photos of the corpus, with their years.
fn corpus(count: usize) -> Vec<(PathBuf, i32)> {
    let rows = rows(&shared("corpus/photos.csv"));
    let photo =
        |row: &HashMap<String, String>| (shared("corpus").join(&row["path"]), row["year"].parse().unwrap());
    rows.iter().step_by(rows.len() / count).take(count).map(photo).collect()
}

#[test]
#[ignore = "needs the weights, the corpus and Python with transformers"]
fn embeddings_match_transformers() {
    let photos: Vec<PathBuf> = corpus(24).into_iter().map(|(path, _)| path).collect();
    let backbone = Model::load("default".as_ref()).unwrap().backbone;
    let mut python = Command::new("python3");
    python.args([
        "tests/peers/reference_embeddings.py",
        &backbone.source.repository,
        &backbone.source.revision,
    ]);
    let reference: Vec<Vec<f32>> = serde_json::from_str(&succeed(python.args(&photos))).unwrap();
    assert_eq!(reference.len(), photos.len());

    let tower = Weights { local_folder: None, cache_folder: cache_folder() }
        .vision(&backbone, DeviceChoice::Cpu)
        .unwrap();
    for (path, expected) in photos.iter().zip(reference) {
        let picture = PhotoFile::open(path).unwrap().decode(&MemoryBudget::new(1 << 30)).unwrap();
        let frame = picture.view(tiling::views(picture.size())[0], tower.view_side());
        let cosine = dot(&tower.embed(&[&frame]).unwrap()[0], &expected);
        println!("cosine {cosine:.6}");
        assert!(cosine >= 0.999, "{}: {cosine}", path.display());
    }
}

#[test]
#[ignore = "needs the weights and the samples"]
fn every_sample_gets_its_verdict() {
    let undecodable = ["heic-undated.heic", "jpeg2000-library.jp2", "tiff-old-style-jpeg-hp.tif"];
    let output = photodated(&Home::new())
        .args(["date", "--json", "--tiles", "none"])
        .arg(shared("samples"))
        .output()
        .unwrap();
    let (results, expected) = (json_lines(&output), rows(&shared("samples/expected.csv")));
    assert_eq!(results.len(), expected.len());
    for row in expected {
        let result = results
            .iter()
            .find(|result| result["path"].as_str().unwrap().ends_with(&format!("/{}", row["file"])))
            .unwrap();
        match row["expect"].as_str() {
            _ if undecodable.contains(&row["file"].as_str()) => {
                assert!(result["reason"].as_str().unwrap().starts_with("unsupported format"), "{result}")
            }
            "dated" => assert_eq!(result["status"], "dated", "{result}"),
            "undated" if row["why"].contains("should abstain") => {
                assert_eq!(result["status"], "abstained", "{result}")
            }
            "undated" if row["kind"].ends_with(" scan") => {
                assert_eq!(result["status"], "estimated", "{result}")
            }
            // Several of these are test patterns or art.
            "undated" => {
                assert!(result["status"] == "estimated" || result["status"] == "abstained", "{result}")
            }
            _ => assert_ne!(result["status"], "failed", "{result}"),
        }
    }
}

#[test]
#[ignore = "needs the weights and the corpus"]
fn it_says_what_is_no_photograph() {
    let home = Home::new();
    home.put(
        "blank.jpg",
        images::encode_jpeg(&image::RgbImage::from_pixel(600, 400, image::Rgb([244, 242, 236])), false),
    );
    for (number, (path, _)) in corpus(20).iter().enumerate() {
        let mut negative = PhotoFile::open(path).unwrap().decode(&MemoryBudget::new(1 << 30)).unwrap().0;
        image::imageops::invert(&mut negative);
        home.put(format!("negative {number}.jpg"), images::encode_jpeg(&negative, false));
    }
    let results = json_lines(&photodated(&home).args(["date", "--json", "scans"]).output().unwrap());
    let blank = &results[0];
    assert_eq!(blank["reason"], "it looks like a blank scan");
    assert!(blank["status"] == "abstained" && blank["year"].is_null() && blank["views"] == 1, "{blank}");
    // It finds most negatives, not all.
    let found = results
        .iter()
        .filter(|result| result["reason"] == "it looks like a negative; invert it first")
        .count();
    println!("{found} of 20 negatives");
    assert!(found > 10, "{found} of 20");
}

/// The head was fitted on these photos, so this shows that it is wired right, not how good it is.
#[test]
#[ignore = "needs the weights and the corpus"]
fn the_main_job_runs_on_the_shipped_model() {
    let home = Home::new();
    let daemon = Daemon::run(&home, photodated(&home).args(["--watch", "scans", "--plugin", "xmp"]));
    let mut truths = corpus(20);
    for (number, (path, _)) in truths.iter_mut().enumerate() {
        *path = home.put(format!("{number:02}.jpg"), std::fs::read(&path).unwrap());
    }
    let photos = daemon.settle_at(truths.len());
    assert!(photos.iter().all(|photo| photo.year.is_some()), "{photos:?}");
    let errors: i32 = photos.iter().zip(&truths).map(|(photo, (_, year))| (photo.year() - year).abs()).sum();
    assert!(errors < 14 * truths.len() as i32, "{errors} years in all");
    eventually("all are tagged", || truths.iter().all(|(path, _)| path.with_added_extension("xmp").exists()));
}
