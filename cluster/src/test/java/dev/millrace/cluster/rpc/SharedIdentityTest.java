package dev.millrace.cluster.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import org.junit.jupiter.api.Test;

class SharedIdentityTest {
  /**
   * Nodes of different releases must derive the same key, or a rolling upgrade would split them.
   */
  @Test
  void aSecretGivesTheSameKeyInEveryRelease() throws GeneralSecurityException {
    byte[] secret = "a secret that is long enough for a key".getBytes(UTF_8);
    X509Certificate certificate =
        SharedIdentity.derive("millrace cluster", secret).named("another name").certificate();

    assertThat(certificate.getPublicKey().getEncoded())
        .asBase64Encoded()
        .isEqualTo(
            "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEAwj7zeT2HwzEQE/QrBmYVsXVZX9GXk1xQH0zoNWL1b5xutKQ5h2M9pfoIG1X6UJ8W2b9TxftX3eNUwwD2vNBVg==");
    assertThat(certificate.getSubjectX500Principal().getName()).isEqualTo("CN=another name");
    certificate.verify(certificate.getPublicKey());
    certificate.checkValidity();
  }
}
