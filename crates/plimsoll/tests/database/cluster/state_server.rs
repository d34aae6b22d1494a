//! Servers that a test has to itself.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::servers::{Db, PASSWORD};
use crate::support::eventually;

/// Neither server runs as root.
const NOBODY: u32 = 65_534;

/// A folder, and the user who is to run a server in it, if not this one.
struct Home(TempDir, Option<u32>);

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(folder.path(), user, user).unwrap();
        Self(folder, user)
    }

    fn command(&self, program: &str) -> Command {
        use std::os::unix::process::CommandExt;
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdout(Stdio::null()).stderr(Stdio::null());
        self.1.map(|user| command.uid(user).gid(user));
        command
    }
}

/// Below those that the kernel hands out, so that it stays free while its server is down.
fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(10_000..20_000))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

fn end(child: &mut Child, signal: &str) {
    Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
    child.wait().unwrap();
}

/// A PostgreSQL that can be crashed.
pub struct StateServer {
    pub port: u16,
    process: Option<Child>,
    home: Home,
}

impl StateServer {
    pub fn start() -> Self {
        let mut server = Self { port: free_port(), process: None, home: Home::new() };
        let options = "-D data -U postgres -A trust -E UTF8 --locale=C --no-sync".split(' ');
        assert!(server.home.command("initdb").args(options).status().unwrap().success());
        server.resume();
        server
    }

    /// The URL of its database, through some port.
    pub fn url(&self, port: u16) -> String {
        format!("postgres://postgres@127.0.0.1:{port}/postgres")
    }

    pub fn resume(&mut self) {
        let options =
            format!("-D data -p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off", self.port);
        self.process = Some(self.home.command("postgres").args(options.split(' ')).spawn().unwrap());
        eventually("PostgreSQL starts", || self.try_sql("select").is_ok());
    }

    /// It then has no primary to follow.
    pub fn restart_as_standby(&mut self) {
        self.process.take().iter_mut().for_each(|process| end(process, "INT"));
        std::fs::write(self.home.0.path().join("data/standby.signal"), "").unwrap();
        self.resume();
    }

    pub fn crash(&mut self) {
        self.process.take().iter_mut().for_each(|process| end(process, "QUIT"));
    }

    pub fn try_sql(&self, sql: &str) -> Result<String, String> {
        let output = Command::new("psql").args(["-XqAt", &self.url(self.port), "-c", sql]).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}

impl Drop for StateServer {
    fn drop(&mut self) {
        self.crash();
    }
}

/// PgBouncer, with fewer connections to the server than its clients have to it.
pub struct Pooler {
    pub url: String,
    process: Child,
    _home: Home,
}

impl Pooler {
    pub fn before(db: &Db) -> Self {
        Self::with(db, "pool_mode = transaction\ndefault_pool_size = 3\nserver_reset_query_always = 1")
    }

    pub fn with(db: &Db, settings: &str) -> Self {
        let (home, port, Db { name, port: server, .. }) = (Home::new(), free_port(), db);
        let settings = format!(
            "[databases]\n{name} = host=127.0.0.1 port={server} user={name} password={PASSWORD}\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n{settings}\n"
        );
        std::fs::write(home.0.path().join("pooler.ini"), settings).unwrap();
        let process = home.command("pgbouncer").arg("pooler.ini").spawn().unwrap();
        eventually("PgBouncer starts", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { url: format!("postgres://{name}@127.0.0.1:{port}/{name}"), process, _home: home }
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        end(&mut self.process, "KILL");
    }
}
