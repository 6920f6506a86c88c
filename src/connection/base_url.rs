use url::{Host, Url};

use crate::{Error, Service};

/// Reads a server's address as people write it. Credentials in it are dropped, never sent.
pub(super) fn parse(service: Service, text: &str) -> Result<Url, Error> {
    // The text is not quoted, since a password in a URL that does not parse is hard to find.
    let refuse = |why: &str| {
        Error::bad_setting(format!(
            "The {service} base URL {why}. Write it as https://host[:port][/prefix]."
        ))
    };
    let mut url = Url::parse(text.trim()).map_err(|error| match error {
        url::ParseError::RelativeUrlWithoutBase => refuse("must begin with http:// or https://"),
        other => refuse(&format!("is not a URL ({other})")),
    })?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(refuse("must begin with http:// or https://"));
    }
    if url.query().is_some() || url.fragment().is_some() || url.path().contains('@') {
        return Err(refuse(
            "must not have a query, a fragment or an @ in its path",
        ));
    }
    url.set_password(None)
        .and_then(|()| url.set_username(""))
        .map_err(|()| refuse("has no host"))?;

    let own_prefixes: &[&str] = match service {
        Service::Gocd => &["/go", "/go/api"],
        Service::Forgejo => &["/api/v1"],
    };
    let path = url.path().trim_end_matches('/');
    let prefix = own_prefixes.iter().find_map(|own| path.strip_suffix(own));
    let prefix = prefix.unwrap_or(path).to_owned();
    url.set_path(&prefix);
    Ok(url)
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
