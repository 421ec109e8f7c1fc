//! A tiny SigLIP checkpoint with seeded weights, and a model that the real `train` fits on it.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use candle_core::{Device, Tensor};
use photodated::model::Model;
use serde_json::json;

use super::{Home, images, succeed};
use crate::{LAYERS, WIDTH};

pub const REPOSITORY: &str = "example/tiny-siglip";

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
    write_checkpoint(&folder, 1);
    folder
});

static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let (home, model) = (Home::new(), FOLDER.join("tiny.safetensors"));
    let mut train = home.bare_photodated();
    train.arg("train").arg(write_manifest(&home, 320)).args(["--backbone", REPOSITORY]);
    succeed(train.arg("--weights-dir").arg(weights()).arg("--out").arg(&model));
    // Random weights cannot tell a photograph from a drawing.
    let Model { backbone, mut fitted, .. } = Model::load(&model).unwrap();
    fitted.screen.others.clear();
    fitted.screen.negative.fill(0.0);
    fs::write(&model, Model::file_bytes(&backbone, &fitted).unwrap()).unwrap();
    model
});

pub fn weights() -> &'static Path {
    &FOLDER
}

pub fn model() -> &'static Path {
    &MODEL
}

/// Rolls of four photos in six collections. A roll looks some years off, as real ones do.
pub fn write_manifest(home: &Home, count: u64) -> PathBuf {
    let mut rng = fastrand::Rng::with_seed(8);
    let mut manifest = String::from("path,year,collection\n");
    let (mut year, mut look) = (0, 0);
    for number in 0..count {
        if number % 4 == 0 {
            year = rng.i32(1880..2000);
            look = year + rng.i32(-20..=20);
        }
        home.put(format!("{number}.jpg"), images::jpeg_of(look + rng.i32(-2..=2), 1000 + number));
        manifest += &format!("{number}.jpg,{year},box {}\n", number / 4 % 6);
    }
    home.put("photos.csv", manifest)
}

struct Tensors {
    all: HashMap<String, Tensor>,
    rng: fastrand::Rng,
}

impl Tensors {
    fn add(&mut self, name: String, shape: &[usize], centre: f32) {
        let spread =
            if shape.len() > 1 { 2.0 / (shape[1..].iter().product::<usize>() as f32).sqrt() } else { 0.2 };
        let values: Vec<f32> =
            (0..shape.iter().product()).map(|_| centre + (self.rng.f32() - 0.5) * spread).collect();
        self.all.insert(name, Tensor::from_vec(values, shape, &Device::Cpu).unwrap());
    }

    fn layer(&mut self, name: String, shape: &[usize]) {
        self.add(format!("{name}.weight"), shape, if shape.len() == 1 { 1.0 } else { 0.0 });
        self.add(format!("{name}.bias"), &shape[..1], 0.0);
    }

    fn feed_forward(&mut self, name: &str) {
        self.layer(format!("{name}.mlp.fc1"), &[2 * WIDTH, WIDTH]);
        self.layer(format!("{name}.mlp.fc2"), &[WIDTH, 2 * WIDTH]);
    }

    fn encoder(&mut self, tower: &str, tokens: usize) {
        self.add(format!("{tower}.embeddings.position_embedding.weight"), &[tokens, WIDTH], 0.0);
        for number in (0..).take(LAYERS) {
            let block = format!("{tower}.encoder.layers.{number}");
            ["q", "k", "v", "out"]
                .into_iter()
                .for_each(|part| self.layer(format!("{block}.self_attn.{part}_proj"), &[WIDTH, WIDTH]));
            (1..=2).for_each(|part| self.layer(format!("{block}.layer_norm{part}"), &[WIDTH]));
            self.feed_forward(&block);
        }
    }
}

pub fn write_checkpoint(folder: &Path, seed: u64) {
    let words = ["<pad>".to_owned(), "<unk>".to_owned()]
        .into_iter()
        .chain((1860..=2020).map(|year| year.to_string()));
    let vocabulary: HashMap<String, usize> = words.zip(0..).collect();

    let mut tensors = Tensors { all: HashMap::new(), rng: fastrand::Rng::with_seed(seed) };
    tensors.encoder("vision_model", 16);
    tensors.layer("vision_model.embeddings.patch_embedding".into(), &[WIDTH, 3, 8, 8]);
    tensors.layer("vision_model.post_layernorm".into(), &[WIDTH]);
    tensors.add("vision_model.head.probe".into(), &[1, 1, WIDTH], 0.0);
    tensors.add("vision_model.head.attention.in_proj_weight".into(), &[3 * WIDTH, WIDTH], 0.0);
    tensors.add("vision_model.head.attention.in_proj_bias".into(), &[3 * WIDTH], 0.0);
    tensors.layer("vision_model.head.attention.out_proj".into(), &[WIDTH, WIDTH]);
    tensors.layer("vision_model.head.layernorm".into(), &[WIDTH]);
    tensors.feed_forward("vision_model.head");
    tensors.encoder("text_model", 8);
    tensors.add("text_model.embeddings.token_embedding.weight".into(), &[vocabulary.len(), WIDTH], 0.0);
    tensors.layer("text_model.final_layer_norm".into(), &[WIDTH]);
    tensors.layer("text_model.head".into(), &[WIDTH, WIDTH]);
    candle_core::safetensors::save(&tensors.all, folder.join("model.safetensors")).unwrap();

    let tower = json!({"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": 4, "image_size": 32, "patch_size": 8});
    let config = json!({"model_type": "siglip", "vision_config": tower, "text_config": tower});
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    let tokenizer = json!({
        "version": "1.0",
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<unk>"},
    });
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
}
