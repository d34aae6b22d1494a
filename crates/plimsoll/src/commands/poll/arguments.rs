//! The options of `poll`. Their comments are the help text.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

#[derive(Args)]
#[command(after_help = "A password that the URL leaves out is read from PGPASSWORD or MYSQL_PWD for a database, \
    and from PLIMSOLL_PASSWORD for SFTP, FTP and IMAP.")]
pub(crate) struct Poll {
    /// An API's http(s) URL, a folder, an sftp, ftp, ftps, imap or imaps URL, or a database: postgres://USER@HOST/DB, mysql://USER@HOST/DB or sqlite:FILE
    pub source: String,
    /// The table to poll
    #[arg(long, conflicts_with = "api")]
    pub table: Option<String>,
    /// A column or field that rises when an item is added or changed
    #[arg(long, value_name = "FIELD")]
    pub watermark: Option<String>,
    /// What identifies an item [default for a table: its primary key]
    #[arg(long, value_name = "FIELD")]
    pub id: Option<String>,
    /// Where the first poll begins: `beginning`, `now` or a watermark
    #[arg(long, default_value = "beginning", allow_negative_numbers = true)]
    pub start: String,
    /// The time between polls, such as 500ms, 10s or 5m
    #[arg(long, default_value = "10s", value_name = "TIME", value_parser = period)]
    pub every: Duration,
    /// How late an item may show up after one with a higher watermark [default: 60s for a table, 5m for an API]
    #[arg(long, requires = "watermark", value_name = "TIME", value_parser = plimsoll_config::parse_duration)]
    pub lookback: Option<Duration>,
    /// Poll once and exit
    #[arg(long)]
    pub once: bool,
    /// Append to a file instead of printing
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Send each item as JSON to this URL instead of printing
    #[arg(long, value_name = "URL", conflicts_with = "out")]
    pub post: Option<String>,
    /// A header for --post. Those of --header go only to the source
    #[arg(long = "post-header", requires = "post", value_name = "NAME: VALUE")]
    pub post_headers: Vec<String>,
    /// The private key for an sftp URL. Its passphrase is PLIMSOLL_PASSPHRASE
    #[arg(long, value_name = "FILE")]
    pub identity: Option<String>,
    /// The host keys for an sftp URL [default: remember the first that is seen]
    #[arg(long, value_name = "FILE")]
    pub known_hosts: Option<String>,
    #[command(flatten)]
    pub api: Api,
}

#[derive(Args, Default, PartialEq)]
#[group(id = "api")]
#[command(next_help_heading = "Options for an API, whose fields are dotted paths or #[expressions]")]
pub(crate) struct Api {
    /// A header to send
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE")]
    pub headers: Vec<String>,
    /// The list of items in a response [default: the response itself]
    #[arg(long, value_name = "FIELD")]
    pub items: Option<String>,
    /// How the API sorts. Newest first, a poll stops at items that it knows
    #[arg(long, value_parser = ["any", "newest-first", "oldest-first"])]
    pub order: Option<String>,
    /// Deliver an id again when this field changes
    #[arg(long = "version-field", requires = "id", value_name = "FIELD")]
    pub version_field: Option<String>,
    /// Deliver an id again when one of these fields changes; `.` is the whole item
    #[arg(long, requires = "id", conflicts_with = "version_field", value_name = "FIELD,...")]
    pub hash: Option<String>,
    /// The query parameter that asks for items from a watermark on
    #[arg(long, requires = "watermark", value_name = "NAME")]
    pub since_param: Option<String>,
    /// The query parameter for page numbers. They count from 1, or from its value in the URL
    #[arg(long, value_name = "NAME", conflicts_with_all = ["offset_param", "next"])]
    pub page_param: Option<String>,
    /// The query parameter for how many items to skip
    #[arg(long, value_name = "NAME", conflicts_with = "next")]
    pub offset_param: Option<String>,
    /// The next page's URL, or its cursor for --next-param [default: the Link header]
    #[arg(long, value_name = "FIELD")]
    pub next: Option<String>,
    /// The query parameter that takes the cursor
    #[arg(long, requires = "next", value_name = "NAME")]
    pub next_param: Option<String>,
    /// A field that says whether another page follows
    #[arg(long, value_name = "FIELD")]
    pub more: Option<String>,
    /// Leave further pages to the next poll after this many new items
    #[arg(long, value_name = "COUNT")]
    pub max_per_poll: Option<u64>,
    /// The most items that the API serves for one query, over all its pages
    #[arg(long, value_name = "COUNT")]
    pub max_results: Option<u64>,
    /// Read each page again after the next, for cursors that hide a page number or an offset
    #[arg(long)]
    pub recheck: bool,
    /// The most requests to send in a time, such as 100/10s
    #[arg(long, value_name = "COUNT/TIME")]
    pub rate: Option<String>,
}

fn period(text: &str) -> Result<Duration, String> {
    Some(plimsoll_config::parse_duration(text)?).filter(|time| !time.is_zero()).ok_or("it must be above zero".into())
}
