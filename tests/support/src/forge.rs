//! A throwaway Gitea or Forgejo on loopback, shared by the tests of one binary.

use std::fs::{self, File};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// The environment variable that names the binary.
pub const VARIABLE: &str = "FORGELINE_TEST_FORGE";
/// The site administrator's login.
pub const ADMIN: &str = "site-admin";
/// Every user's password.
pub const PASSWORD: &str = "throwaway-Passw0rd";

const START_TIMEOUT: Duration = Duration::from_secs(180);

/// Statics are never dropped, so a shell stops the forge and removes its files when its input closes,
/// which happens however the test binary ends.
const SUPERVISOR: &str = r#"
trap : INT
{ "$1" --work-path "$2" --config "$2/app.ini" web </dev/null & echo $! >"$2/pid"; wait; touch "$2/ended"; } &
read -r _
[ -e "$2/ended" ] || kill -9 "$(cat "$2/pid")"
wait
rm -rf "$2"
"#;

pub struct Forge {
    binary: PathBuf,
    home: PathBuf,
    url: String,
    admin_token: OnceLock<String>,
    /// Counts commands and runs them one at a time, since each opens the SQLite file.
    commands: Mutex<u32>,
    _supervisor: Child,
}

impl Forge {
    /// The forge, started on first use. A test that calls this is `#[ignore]`d, since it needs [`VARIABLE`].
    pub fn shared() -> &'static Self {
        static FORGE: OnceLock<Forge> = OnceLock::new();
        FORGE.get_or_init(|| {
            Self::start(crate::required(VARIABLE, "a Gitea or Forgejo binary").into())
        })
    }

    /// The origin, without `/api/v1`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether it is Forgejo rather than Gitea.
    pub fn is_forgejo(&self) -> bool {
        let version = self.run(&["--version"]).to_lowercase();
        version.contains("forgejo") || version.contains("+gitea-")
    }

    /// A token of [`ADMIN`] with every scope.
    pub fn admin_token(&self) -> &str {
        self.admin_token.get_or_init(|| {
            self.add_user(ADMIN, "--admin=true");
            self.token(ADMIN, &["all"])
        })
    }

    /// Adds an ordinary user, whose address is `LOGIN@example.com`.
    pub fn create_user(&self, login: &str) {
        // The first user would become an administrator.
        self.admin_token();
        self.add_user(login, "--admin=false");
    }

    /// A new token with scopes such as `read:repository`, or `all`.
    pub fn token(&self, login: &str, scopes: &[&str]) -> String {
        let name = {
            let mut count = self.commands.lock().unwrap_or_else(PoisonError::into_inner);
            *count += 1;
            format!("--token-name=test-{count}")
        };
        let user = format!("--username={login}");
        let scopes = format!("--scopes={}", scopes.join(","));
        let command = [
            "admin",
            "user",
            "generate-access-token",
            "--raw",
            &user,
            &name,
            &scopes,
        ];
        let output = self.run(&command);
        output.lines().last().unwrap_or_default().trim().to_owned()
    }

    fn add_user(&self, login: &str, role: &str) {
        let user = format!("--username={login}");
        let email = format!("--email={login}@example.com");
        let password = format!("--password={PASSWORD}");
        let ready = "--must-change-password=false";
        self.run(&[
            "admin", "user", "create", &user, &email, &password, role, ready,
        ]);
    }

    fn run(&self, arguments: &[&str]) -> String {
        let _turn = self.commands.lock().unwrap_or_else(PoisonError::into_inner);
        let output = Command::new(&self.binary)
            .arg("--work-path")
            .arg(&self.home)
            .arg("--config")
            .arg(self.home.join("app.ini"))
            .args(arguments)
            .output()
            .expect("the forge's binary runs");
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success(),
            "{arguments:?} failed: {printed}{errors}"
        );
        printed
    }

    fn start(binary: PathBuf) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder").keep();
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let address = listener.local_addr().expect("a bound port");
        drop(listener);
        let settings = include_str!("forge.ini").replace("{port}", &address.port().to_string());
        fs::write(home.join("app.ini"), settings).expect("the forge's settings are saved");
        let log = File::create(home.join("output.log")).expect("a log file");
        let supervisor = Command::new("sh")
            .args(["-c", SUPERVISOR, "sh"])
            .args([&binary, &home])
            .stdin(Stdio::piped())
            .stdout(log.try_clone().expect("a second handle"))
            .stderr(log)
            .spawn()
            .expect("sh runs");
        let forge = Self {
            binary,
            home,
            url: format!("http://{address}"),
            admin_token: OnceLock::new(),
            commands: Mutex::new(0),
            _supervisor: supervisor,
        };
        wait_until_listening(address, &forge.home);
        forge
    }
}

fn wait_until_listening(address: SocketAddr, home: &Path) {
    let started = Instant::now();
    while TcpStream::connect(address).is_err() {
        if home.join("ended").exists() || started.elapsed() > START_TIMEOUT {
            let log = fs::read_to_string(home.join("output.log")).unwrap_or_default();
            panic!("the forge named in {VARIABLE} did not start:\n{log}");
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
