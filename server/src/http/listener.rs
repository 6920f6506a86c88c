//! The listening socket.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};

use crate::settings::ListenAddress;

const BACKLOG: u16 = 4096;

pub(super) async fn bind(setting: &ListenAddress) -> io::Result<(TcpListener, SocketAddr)> {
    let mut last_error = io::Error::other("the name has no address");
    for address in candidates(setting).await? {
        match listen(address) {
            Ok(listener) => return listener.local_addr().map(|address| (listener, address)),
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error),
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

/// The addresses to try, in order. Every interface is one socket for both families, or IPv4 where that is all there is.
async fn candidates(setting: &ListenAddress) -> io::Result<Vec<SocketAddr>> {
    let port = setting.port;
    match setting.host.as_deref() {
        None | Some("0.0.0.0" | "::") => Ok(vec![
            (Ipv6Addr::UNSPECIFIED, port).into(),
            (Ipv4Addr::UNSPECIFIED, port).into(),
        ]),
        Some(host) => {
            let mut addresses: Vec<SocketAddr> =
                tokio::net::lookup_host((host, port)).await?.collect();
            addresses.sort_by_key(SocketAddr::is_ipv6);
            Ok(addresses)
        }
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG.into())?;
    TcpListener::from_std(socket.into())
}

/// Stops listening, and returns the connections that were queued: closing would reset them with their requests sent.
pub(super) fn close(listener: TcpListener) -> Vec<(TcpStream, SocketAddr)> {
    let Ok(listener) = listener.into_std() else {
        return Vec::new();
    };
    let queued: Vec<_> = std::iter::from_fn(|| listener.accept().ok())
        .take(BACKLOG.into())
        .collect();
    drop(listener);
    let adopt = |(stream, client): (std::net::TcpStream, SocketAddr)| {
        stream.set_nonblocking(true).ok()?;
        Some((TcpStream::from_std(stream).ok()?, client))
    };
    queued.into_iter().filter_map(adopt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn no_host_means_every_interface_of_both_families() {
        let addresses = candidates(&ListenAddress {
            host: None,
            port: 8443,
        })
        .await
        .unwrap();
        assert_eq!(
            addresses,
            [
                "[::]:8443".parse().unwrap(),
                "0.0.0.0:8443".parse().unwrap()
            ]
        );
    }

    #[tokio::test]
    async fn closing_hands_over_the_queued_connections() {
        let (listener, address) = bind(&ListenAddress {
            host: Some("localhost".into()),
            port: 0,
        })
        .await
        .unwrap();
        assert_eq!(address.ip(), Ipv4Addr::LOCALHOST);
        let queued = std::net::TcpStream::connect(address).unwrap();
        let clients: Vec<SocketAddr> = close(listener)
            .into_iter()
            .map(|(_, client)| client)
            .collect();
        assert_eq!(clients, [queued.local_addr().unwrap()]);
    }
}
