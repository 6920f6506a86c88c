//! The server and the shell.
