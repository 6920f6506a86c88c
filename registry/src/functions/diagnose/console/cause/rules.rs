//! What build tools print when they fail. A rule is about a kind of tool, never about one project.

use Kind::{Diagnostic, Error, FailedTest, Harmless, Hint, Summary};
use schemars::JsonSchema;
use serde::Serialize;

/// What a line is, the least telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// It reports nothing wrong, whatever words it has.
    Harmless,
    /// A runner's closing words, which give no reason.
    Summary,
    /// It has a word such as "failed".
    Hint,
    /// An error with its reason, which a passing build may log too.
    Error,
    /// A compiler's, linker's or linter's error.
    Diagnostic,
    FailedTest,
}

pub struct Rule {
    pub kind: Kind,
    /// Matched after [`PREFIX`]. A failed test's name is the group that takes part.
    pub line: &'static str,
    /// An earlier line at which its block begins.
    pub from: Option<&'static str>,
}

const fn rule(kind: Kind, line: &'static str) -> Rule {
    Rule {
        kind,
        line,
        from: None,
    }
}

const fn block(kind: Kind, line: &'static str, from: &'static str) -> Rule {
    Rule {
        kind,
        line,
        from: Some(from),
    }
}

/// The first rule that matches a line decides.
#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Echoed commands, progress, passes, warnings and stack frames
    rule(Harmless, r"^(\++|\$) |^(PASS|ok|OK)\b|^(✓|✔|√)|^--- (PASS|SKIP)|^=== (RUN|CONT|NAME|PAUSE)"),
    rule(Harmless, r"^(?i)\W*(warn(ing)?|debug|note|compiling|checking|download(ing|ed)|collecting|installing|fetching)\b[^!]*$"),
    rule(Harmless, r"^(npm|yarn) (WARN|warn|notice)|\b(PASSED|SKIPPED|XFAIL|ok)\s*(\[[ \d%]*\])?$|# (TODO|SKIP)\b"),
    rule(Harmless, r"[\d)\]]:? (warning|note|info)\b[^:]*: |\d: Warning:|^\d+:\d+ +warning |Failures: 0, Errors: 0|^test result: ok"),
    rule(Harmless, r"^at \S+ ?(\[as \w+\] )?\(.*\)|^at \S+:\d+|^from \S+:\d+:in |^\.\.\. \d+ more|^\d* *\| "),

    // Closing words: make and ninja; cargo; go; Maven; Gradle and sbt; npm and yarn; MSBuild; Docker; others
    rule(Summary, r"^g?make(\[\d+\])?: (\*\*\* .*(Error \d+|Waiting for)|Leaving)|recipe for target .* failed|^ninja: build stopped|^FAILED: \S+\.o\b"),
    rule(Summary, r"^error: (aborting due to|[Cc]ould not compile|test failed|build failed|\d+ targets? failed)|^test result: FAILED|^failures:$|^(For more information|Some errors|To learn more)"),
    rule(Summary, r"^FAIL(ED)?(\s+\S+\s+([\d.]+s|\[\w+ failed\]))?$|^exit status \d+$"),
    rule(Summary, r"^(BUILD (FAILURE|FAILED)|COMPILATION ERROR|Tests run: \d|-> \[Help|\[Help \d|To see the full stack|Re-run Maven|After correcting|mvn <|Please refer to)"),
    rule(Summary, r"^Failed to execute goal .*(There are test failures|Compilation failure:?$)|\.\.\. FAILURE \[|^(Failures|Errors|Failed tests|Tests in error|Error|Failure): *$"),
    rule(Summary, r"^FAILURE: Build|^> Task \S+ FAILED|^> (Compilation failed|There were failing|Run with|Get more)|^\* (Try|Get more)|Compilation failed$|TestsFailedException|^Total time"),
    rule(Summary, r"^npm (ERR!|error)( *$| (code|errno|path|syscall|argv|node|npm|cwd|command|signal|Exit status|Failed at|Test failed|Lifecycle|Linux|Darwin|This is|A complete|Log files|Make sure|If you|not with|Tell the|You can|Or if|There is|Please|not ok)\b| \S+@\S+ \S+: `|   )"),
    rule(Summary, r"^error Command failed|^info Visit|ELIFECYCLE|^ERROR: .* exited with \d|^(Test Suites|Tests|Snapshots): |^(✖ )?\d+ (problems?|errors?|failing|examples?|tests?|runs)\b|^Found \d+ errors?"),
    rule(Summary, r"^Build FAILED|^\d+ (Error|Warning)\(s\)|^(collect2|clang(\+\+)?): error: (ld returned|linker command)|^compilation terminated"),
    rule(Summary, r"did not complete successfully|returned a non-zero code|(?i)^\W*(error:? )?(the )?(command|process|script)\b.* (exited with|exit (code|status)|failed with)[a-z :]*\d+\W*$"),
    rule(Summary, r"^Files=\d+, Tests=|^Failed \d+/\d+ |^Tasks: TOP|^\(See full trace|^Node\.js v\d|^\*\* [A-Z ]+ FAILED \*\*|^✖ failing tests"),
    rule(Summary, r"^=+ .* =+$|^FAILED \(|^Failed examples:|^rake aborted|^Traceback \(most|^Result: FAIL|^FAILURES!|^Errors while running CTest|^The following tests FAILED|^\d+% tests passed|^# (fail|Looks like)"),

    // Failed tests: cargo; go; Surefire; Gradle; ScalaTest; dotnet; GoogleTest; CTest; XCTest
    rule(FailedTest, r"^---- (.+) stdout ----$"),
    block(FailedTest, r"^--- FAIL: (\S+)", r"^=== (RUN|CONT|NAME)"),
    rule(FailedTest, r"^(\S.*?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!"),
    rule(FailedTest, r"^(\S+ > .+) FAILED$"),
    rule(FailedTest, r"^(?:- )?(.+) \*\*\* FAILED \*\*\*"),
    rule(FailedTest, r"^Failed (\S.*) \[[<\d][^\]]*s\]$|^(\S+) \[FAIL\]$"),
    block(FailedTest, r"^\[  FAILED  \] (\S+?),? .*\(\d+ ms\)", r"^\[ RUN "),
    rule(FailedTest, r"^\d+/\d+ Test +#\d+: (\S+) \.*\*\*\*(?:Failed|Timeout|Exception)"),
    rule(FailedTest, r":\d+: error: (-\[.+\]|\w+\.\w+) : "),
    // pytest; unittest; minitest; clojure.test; jest; vitest; Karma; TAP; RSpec, mocha, ExUnit and PHPUnit
    rule(FailedTest, r"^_+ (?:ERROR (?:at \w+ of|collecting) )?([^\s_].*?) _+$|^FAILED \S+?::(\S+)"),
    rule(FailedTest, r"^(?:FAIL|ERROR): (\w+) \([\w.]+\)"),
    rule(FailedTest, r"^([A-Z][\w:]*#test_.*?)(?: \[.*\])?:$"),
    rule(FailedTest, r"^(?:FAIL|ERROR) in \((\S+)\)"),
    rule(Harmless, r"^● (Console|process\.exit|Deprecation|Validation Warning|\S+\.service)"),
    rule(FailedTest, r"^● (.+)|^FAIL +\S+ > (.+)"),
    rule(FailedTest, r"^\w[\w ]+ [\d.]+ \([^)]+\) (.+) FAILED$"),
    rule(FailedTest, r"^not ok \d+ (?:- )?(.+)|^# +Failed test '(.+)'"),
    rule(FailedTest, r"^\d{1,3}\) (\S.*[^.?])$"),
    // nextest; node:test; Pester; testthat; busted; EUnit
    rule(FailedTest, r"^FAIL \[ *[\d.]+s\] (?:\(.*\) )?\S+ (\S+)|^✖ (.+) \([\d.]+ms\)$|^\[-\] (.+) [\d.]+m?s\b"),
    rule(FailedTest, r"^(?:──|--) (?:\d+\. )?(?:Failure|Error)(?::| \(.*\):) (.+?) (?:──|--)|^(?:Failure|Error) (?:→|->) (.+)|^(.+)\.\.\.\*failed\*$"),

    // rustc; gcc, clang, javac, swiftc and mypy; MSBuild and tsc, in any language; Maven, Kotlin and Scala
    rule(Diagnostic, r"^error\[\w+\]: "),
    rule(Diagnostic, r"^\S.*?\.\w+:\d+(:\d+|-\d+)*:? (- )?(fatal )?(error|Error)\b"),
    rule(Diagnostic, r"\S\(\d+(,\d+){1,3}\) ?: ([^\s:]+ ){0,2}[A-Z]+\d{3,5} ?:|: (fatal )?error [A-Z]+\d+ ?:"),
    rule(Diagnostic, r"^\S+\.\w+:\[\d+(,\d+)?\] |^e: \S+|(❌|\[x\]) +\S+:\d+"),
    // Linkers; go; eslint and stylelint; linters with codes; CMake; TeX; Elixir and PHP
    block(Diagnostic, r"undefined reference to|multiple definition of|^Undefined symbols|^(\S*/)?ld(\.\w+)?: (error|cannot|library)", r"[Ii]n function"),
    rule(Diagnostic, r"^\S+\.go:\d+:\d+: "),
    block(Diagnostic, r"^\d+:\d+ +(error|✖) ", r"^\S+\.\w+$"),
    rule(Diagnostic, r"^\S+\.\w+: ?\d+(:\d+)?:? (\[?[A-Z]{1,4}\d{3,4}|[CWEF]: )|^ERROR:? (in )?\S+\.\w+[:\[(]\d"),
    rule(Diagnostic, r"^CMake Error|^! (LaTeX|Package \w+) Error|^! Undefined control"),
    rule(Diagnostic, r"^\*\* \(\w*(Compile|Syntax)Error\)|^(PHP )?(Parse|Fatal) error: "),

    // Exceptions and panics, after Python's traceback or Node's line of source
    block(Error, r"^(Uncaught |Unhandled \w+[.:] |Exception in thread .* )?([\w$]+(\.|::))*\w*(Error|Exception)( \[\w+\])?(: .|$)", r"^Traceback \(most|^\S+\.[cm]?js:\d+$"),
    rule(Error, r"^panic: |^fatal error: |panicked at |^\*\* \(\w[\w.]*\) |:\d+:in .*\([\w:]+\)$|^Caused by: .|Segmentation fault|\w at \S+ line \d+\.$"),
    rule(Error, r"  \w+Error: ."),
    // Warnings that are errors; a mistaken option, before a page of usage
    block(Error, r"Failing due to -Werror|warnings (being treated as errors|found and -Werror)", r"(?i)^\S+:\d+[:\d]* warning"),
    rule(Error, r"^(\S+: )?(?i:illegal|invalid|unknown|unrecognized) (option|switch|flag|argument|command)\b"),
    // Maven; Gradle; npm; kubectl and Docker; make; a shell; Terraform and any tool that begins with the word
    rule(Error, r"^Failed to execute goal |^\* What went wrong|^Execution failed for task|^npm (ERR!|error) "),
    rule(Error, r"^Error (from server|response from daemon|in )|^The \w+ .* is invalid|^Unable to connect to the server|^validating \S+: |^E\d{4} [\d:.]+ "),
    rule(Error, r"^g?make(\[\d+\])?: \*\*\* |: (command )?not found$|: (No such file or directory|Permission denied|unbound variable)$"),
    rule(Error, r"^(?i)(- |[\w./-]+: )?(fatal|error|err|e)( error)? ?(:|\||-) +\S|^(ERROR|FATAL) +\S"),

    rule(Harmless, r"(?i)\b(0|no) (error|fail)|\bfail(ed|ures)?[:=] ?0\b"),
    rule(Hint, r"(?i)(^|[^\w/.=-])(errors?|exception|fail|failed|failure|fatal|denied|refused|timed out|not found|no such|cannot|can't|could not|couldn't|unable to|undefined|invalid|killed|aborted)($|[^\w/.-]|\.( |$))"),
    rule(Hint, r"[a-z](Error|Exception)\b|^(✗|✖|✘|✕|×|\[!\]) |^\S+\.\w+:\d+(:\d+)?:? "),
];

/// Only a line that matches this is held against the rules as it arrives, which spares most lines.
/// So every hint, error, diagnostic, failed test and sign of machinery must match it.
pub const SIGNS: &str = concat!(
    r"(?i:err|fail|fatal|exception|panic|denied|refused|time(d )?out|not found|no such|can(no|')t|could(n't| not)",
    r"|unable to|undefined|invalid|illegal|unknown|unrecognized|kill|abort|memory|space (left|on)|quota|unreachable|connection reset|toomany)",
    r"|\b(50[234]|429)\b|E(50\d|NO|CONN|AI_)|\w\.\w+(: ?\[?|\()\d|:\d+:in |line \d+\.$|\d +(error|✖)|●|✗|✖|✘|✕|×|❌|\[[x!-]\]",
    r"|stdout ----|not ok |(^|\s)\d+\) |_ .* _|#test_|\*\*|Caused by|Segmentation|went wrong|unbound|multiple def|\bld[.:]|\b[Ee] ?[:|-] |E\d{4} |validating |purged",
);

/// What wrappers put before a tool's own line: a time, a level, BuildKit's step, a task's name, a frame.
pub const PREFIX: &str = r"^(\s+|\[[\d:.]{8,}\]|\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]+Z? |#\d+ [\d.]+ |\[(?i:info|error|fatal|exec|javac?|junit|\d)\]|stderr: |│|\d+>)*";

/// With this in its prefix, a line that no other rule knows is an error; with a place, a diagnostic.
pub const ERROR_LEVEL: &str = r"\[(?i:error|fatal)\]";
pub const PLACE: &str = r"^\S+\.\w+:\[?\d+";

/// Within a failed test's block, a line that says what was wrong.
pub const REASON: &str = r"^E  |panicked at |^(left|right|error|Error Message):|^Failure/Error|\w\.(go|cc|cpp):\d+: |^(\S+\.)?\w*(Error|Exception|Failure)\b|(?i)^(assertion|assert\.|failed asserting)|\b(expected|received|actual|got)\b|^expect\(";

/// A line of a stack trace, of quoted source, or of decoration.
pub const DETAIL: &str = r#"^(✓|✔|√|at |from |File "|\S+:\d+:in |\.\.\. \d+ more|>? *\d* *\||Traceback |=== |\[ RUN |\* What went|note: run with)|^[^A-Za-z]*$"#;

/// A failure of what a build runs on, not of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Machinery {
    Memory,
    Disk,
    Network,
    PurgedArtifact,
}

/// A line that matches is at least an error. A refused connection is not here: it is mostly a test's own.
#[rustfmt::skip]
pub const MACHINERY: &[(Machinery, &str)] = &[
    (Machinery::Disk, r"(?i)no space left on device|\bENOSPC: no|disk quota exceeded|not enough space on the disk"),
    (Machinery::Memory, r"OutOfMemory(Error|Exception)|^MemoryError|OOMKilled|(?i)\bout of memory\b|cannot allocate memory|insufficient memory|memory allocation of \d+ bytes failed"),
    (Machinery::Memory, r"^Killed$|\d+ Killed  |Killed signal terminated|signal: (killed|9, SIGKILL)"),
    (Machinery::PurgedArtifact, r"Could not fetch artifact .* response '404'|may have been purged by Go"),
    (Machinery::Network, r"\b(ETIMEDOUT|ECONNRESET|EAI_AGAIN|ENOTFOUND|E50[234]|UnknownHostException|toomanyrequests)\b"),
    (Machinery::Network, r"(?i)(could not|couldn't|unable to) resolve host|temporary failure (in name resolution|resolving)|no such host|network is unreachable|tls handshake timeout|i/o timeout"),
    (Machinery::Network, r"(?i)connection (reset|timed out)|(connect|read) timed out|\b(50[234]|429)\W{1,3}(bad gateway|service (temporarily )?unavailable|gateway time-?out|too many requests)|(returned error|status code|status|return code is):? (50[234]|429)\b"),
];
