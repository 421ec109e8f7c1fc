//! `photodate questions`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::Result;
use photodated_proto::{Client, report, v1};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only photos below this folder
    folder: Option<PathBuf>,
    /// How many to list
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(i32).range(1..=1000))]
    limit: i32,
}

pub async fn run(mut client: Client, arguments: &Arguments) -> Result<()> {
    let folder = crate::folder_filter(arguments.folder.as_deref())?;
    let response = client.list_questions(v1::ListQuestionsRequest { limit: arguments.limit, folder }).await?;
    writeln!(io::stdout(), "SETTLES  {}", report::TABLE_HEADER)?;
    for question in response.into_inner().questions {
        writeln!(
            io::stdout(),
            "{:>7}  {}",
            question.settles,
            report::table_row(&question.photo.unwrap_or_default())
        )?;
    }
    Ok(())
}
