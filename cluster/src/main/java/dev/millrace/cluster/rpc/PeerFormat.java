package dev.millrace.cluster.rpc;

import dev.millrace.broker.internal.journal.StorageFormat;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells which storage format another node reads. A node names it in its certificate, so it is known
 * before a connection carries anything.
 *
 * <p>Stored data is never sent to a node of an older format. So an upgraded member follows a leader
 * that is not, but asks for votes and replicates only among the upgraded. Raft takes that for a
 * partition in one direction, under which it is safe.
 */
final class PeerFormat {
  private static final Pattern NAME = Pattern.compile("CN=millrace cluster format (\\d{1,9})");

  /** Ends the handshake with a node that could not read what it would be sent. */
  static final class TooOldException extends CertificateException {
    private static final long serialVersionUID = 1L;

    TooOldException(int format) {
      super("it runs an older Millrace, of storage format " + format + "; upgrade it");
    }
  }

  private PeerFormat() {}

  static String certificateName(int format) {
    return "millrace cluster format " + format;
  }

  /** The format that a certificate names. One that names none is of the first format. */
  static int of(X509Certificate certificate) {
    Matcher name = NAME.matcher(certificate.getSubjectX500Principal().getName());
    return name.matches() ? Integer.parseInt(name.group(1)) : StorageFormat.FIRST;
  }
}
