package dev.millrace.cluster.rpc;

import java.net.Socket;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/** Trusts exactly the given keys, on whichever host. The handshake proves that the key is held. */
final class PinnedTrust extends X509ExtendedTrustManager {
  private final List<PublicKey> pinned;
  private final int leastFormat;

  /** A server must also read at least this {@linkplain PeerFormat format}. */
  PinnedTrust(List<PublicKey> pinned, int leastFormat) {
    this.leastFormat = leastFormat;
    this.pinned = pinned;
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
    check(chain);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    check(chain);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    check(chain);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
    checkServer(chain);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    checkServer(chain);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    checkServer(chain);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }

  private void checkServer(X509Certificate[] chain) throws CertificateException {
    check(chain);
    int format = PeerFormat.of(chain[0]);
    if (format < leastFormat) {
      throw new PeerFormat.TooOldException(format);
    }
  }

  private void check(X509Certificate[] chain) throws CertificateException {
    if (chain.length == 0 || !pinned.contains(chain[0].getPublicKey())) {
      throw new CertificateException("it has another cluster key");
    }
  }
}
