package dev.millrace.server.tls;

import dev.millrace.broker.internal.config.PrimaryAddress;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.TlsDirectives;
import java.io.IOException;
import java.net.Socket;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** TLS on the connection to a Redis or Valkey primary. */
public final class PrimaryTls {
  private PrimaryTls() {}

  /** Shakes hands on a connected socket. The files are read anew each time. */
  public static Socket start(Socket socket, PrimaryAddress primary, Settings settings)
      throws IOException {
    SSLContext context;
    try {
      context = SslContextLoader.loadForClient(settings);
    } catch (SettingException e) {
      throw new IOException(e.getMessage(), e);
    }
    SSLSocket secured =
        (SSLSocket)
            context.getSocketFactory().createSocket(socket, primary.host(), primary.port(), true);
    // Like Redis, it takes any certificate of the operator's own authority, since those seldom name
    // a host. A public authority vouches for anybody, so then the name must match.
    if (settings.file(TlsDirectives.CA_CERT_FILE) == null
        && settings.file(TlsDirectives.CA_CERT_DIR) == null) {
      SSLParameters parameters = secured.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      secured.setSSLParameters(parameters);
    }
    secured.startHandshake();
    return secured;
  }
}
