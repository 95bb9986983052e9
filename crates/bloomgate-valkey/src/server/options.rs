//! How to reach a server.

use std::fmt;
use std::time::Duration;

use redis::io::tcp::TcpSettings;
use redis::{
    Client, ClientTlsConfig, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, ProtocolVersion,
    TlsCertificates,
};

use crate::error::{Error, Result};

const URL_FORM: &str = "the server's address must look like valkey://[USER:PASSWORD@]HOST[:PORT][/DB], \
    or begin with valkeys://, redis:// or rediss://; percent-encode any / ? # in a password";

/// An address with its credentials and limits. A URL converts into one.
///
/// `valkey://` and `redis://` are plain TCP; `valkeys://` and `rediss://` are TLS.
#[derive(Clone)]
pub struct ServerOptions {
    url: String,
    password: Option<String>,
    certificates: TlsCertificates,
    pub(super) timeout: Duration,
}

impl ServerOptions {
    /// Options for the server, or for any node of the cluster, at `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            password: None,
            certificates: TlsCertificates {
                client_tls: None,
                root_cert: None,
            },
            timeout: Duration::from_secs(2),
        }
    }

    /// A password, in place of any in the URL.
    #[must_use]
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.password = Some(password.into());
        self
    }

    /// The limit on each request, connecting included. The default is 2 seconds.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Trusts these PEM certificates in place of the system's.
    #[must_use]
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.certificates.root_cert = Some(pem.into());
        self
    }

    /// Presents this PEM certificate chain and key to a server that asks for one.
    #[must_use]
    pub fn client_certificate(mut self, pem: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        self.certificates.client_tls = Some(ClientTlsConfig {
            client_cert: pem.into(),
            client_key: key.into(),
        });
        self
    }

    pub(super) fn resolve(&self) -> Result<ConnectionInfo> {
        let malformed = || Error::InvalidSetting(URL_FORM.into());
        let url = redis::parse_redis_url(self.url.trim()).ok_or_else(malformed)?;
        // A password cut short by a bare delimiter would be taken for a host, and hosts are shown.
        let rest = [Some(url.path()), url.query(), url.fragment()];
        if url.scheme().contains("unix") || rest.into_iter().flatten().any(|s| s.contains('@')) {
            return Err(malformed());
        }
        let info = url.into_connection_info().map_err(|_| malformed())?;
        let mut login = info
            .redis_settings()
            .clone()
            .set_protocol(ProtocolVersion::RESP2);
        if let Some(password) = &self.password {
            login = login.set_password(password);
        }
        let info = info
            .set_redis_settings(login.set_skip_set_lib_name())
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));

        if matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
            // This fails only when the program has chosen a provider, which is then used.
            #[allow(
                deprecated,
                reason = "ring has no post-quantum exchange, but builds anywhere"
            )]
            let _ = rustls::crypto::ring::default_provider().install_default();
        }
        if self.certificates.root_cert.is_none() && self.certificates.client_tls.is_none() {
            return Ok(info);
        }
        let client = Client::build_with_tls(info, self.certificates.clone()).map_err(|error| {
            Error::InvalidSetting(format!("the TLS certificates cannot be used: {error}"))
        })?;
        Ok(client.get_connection_info().clone())
    }
}

impl<U: Into<String>> From<U> for ServerOptions {
    fn from(url: U) -> Self {
        Self::new(url)
    }
}

impl fmt::Debug for ServerOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerOptions")
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
