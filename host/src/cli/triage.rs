//! The arguments of the everyday commands. These doc comments are the help text.

use std::path::PathBuf;

use afterwire_core::secrets;
use afterwire_core::views::Sort;
use clap::Args;

use super::arguments::one_of;

pub const FILTERS: &str = "\
Filters:
  method:POST  status:>=400  status:5xx  domain:*.example.com  mime:json  is:failed
  larger-than:10k  time:>500ms  has-response-header:etag  header:name=value  body:text
  A bare word or a /regex/ is looked for in the URL. -term negates, a space means and,
  and `or` and parentheses combine. Put the whole filter in quotes for your shell.";

#[derive(Args)]
pub struct Selection {
    /// A capture, an Evidence file, or -
    pub path: PathBuf,
    /// Only the records that match
    #[arg(default_value = "", hide_default_value = true, allow_hyphen_values = true, value_parser = filter)]
    pub filter: String,
}

/// A filter may start with a dash, but one that starts with two is a mistyped option.
fn filter(text: &str) -> Result<String, &'static str> {
    if text.starts_with("--") {
        Err("there is no such option")
    } else {
        Ok(text.to_owned())
    }
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub selection: Selection,
    /// Put them in order; by time and size, the greatest first
    #[arg(long, value_name = "KEY", value_parser = one_of::<Sort>(&["time", "size", "started", "status", "method", "url", "type"]))]
    pub sort: Option<Sort>,
    /// The other way round
    #[arg(long)]
    pub reverse: bool,
    /// List at most so many
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
}

#[derive(Args)]
pub struct Stats {
    #[command(flatten)]
    pub selection: Selection,
    /// The most rows in each section
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub limit: u64,
}

#[derive(Args)]
pub struct Trace {
    /// A capture, an Evidence file, or -
    pub path: PathBuf,
    /// The exact text
    #[arg(allow_hyphen_values = true)]
    pub value: String,
    /// Also search cookies and authorization headers
    #[arg(long)]
    pub reveal: bool,
}

#[derive(Args)]
pub struct Diff {
    /// The first run, such as the one that worked
    pub a: PathBuf,
    /// The second
    pub b: PathBuf,
    /// Only the calls that match
    #[arg(default_value = "", hide_default_value = true, allow_hyphen_values = true, value_parser = filter)]
    pub filter: String,
    /// Also set aside the headers, parameters and members of this name; repeat for more
    #[arg(long, value_name = "NAME")]
    pub ignore: Vec<String>,
}

#[derive(Args)]
pub struct Secrets {
    /// A capture, an Evidence file, or -
    pub path: PathBuf,
    #[command(flatten)]
    pub rules: Rules,
}

#[derive(Args)]
pub struct Rules {
    /// Also email addresses and card numbers
    #[arg(long)]
    pub personal: bool,
    /// Take the values of this header, parameter or member for secrets; repeat for more
    #[arg(long = "secret-name", value_name = "NAME")]
    pub secret_names: Vec<String>,
    /// Do not take those of this one, or of this cookie, for secrets; repeat for more
    #[arg(long = "keep", value_name = "NAME")]
    pub keep_names: Vec<String>,
}

impl From<Rules> for secrets::Options {
    fn from(
        Rules {
            personal,
            secret_names,
            keep_names,
        }: Rules,
    ) -> Self {
        Self {
            personal,
            secret_names,
            keep_names,
        }
    }
}

#[derive(Args)]
pub struct Copy {
    #[command(flatten)]
    pub selection: Selection,
    /// The HAR to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Sanitize {
    #[command(flatten)]
    pub copy: Copy,
    #[command(flatten)]
    pub rules: Rules,
    /// Also replace this text, wherever it is; repeat for more
    #[arg(
        long = "sensitive-value",
        value_name = "TEXT",
        allow_hyphen_values = true
    )]
    pub sensitive_values: Vec<String>,
    /// Drop the bodies of this media type, such as image/*, javascript or *; repeat for more
    #[arg(long, value_name = "TYPE")]
    pub drop_bodies: Vec<String>,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub copy: Copy,
    /// Keep credentials
    #[arg(long)]
    pub reveal: bool,
}
