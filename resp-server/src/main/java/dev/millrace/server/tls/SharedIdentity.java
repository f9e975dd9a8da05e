package dev.millrace.server.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.NamedParameterSpec;
import java.util.HexFormat;

/**
 * An Ed25519 key and its self-signed certificate, which everybody who knows a secret derives alike.
 * Those who trust only that certificate thus authenticate each other with ordinary TLS.
 */
public record SharedIdentity(PrivateKey key, X509Certificate certificate) {
  private static final String ALGORITHM = "Ed25519";
  private static final int BIT_STRING = 0x03;
  private static final int OBJECT_ID = 0x06;
  private static final int UTF8_STRING = 0x0c;
  private static final int UTC_TIME = 0x17;
  private static final int GENERALIZED_TIME = 0x18;
  private static final int SET = 0x31;
  private static final Der ED25519 = Der.sequence(objectId("2b6570"));
  private static final Der COMMON_NAME = objectId("550403");

  /** The secret is not stretched, so it must be long and random. */
  public static SharedIdentity derive(String name, byte[] secret) {
    try {
      MessageDigest seed = MessageDigest.getInstance("SHA-256");
      seed.update(name.getBytes(US_ASCII));
      // The JDK has no other way from a private key to its public one.
      KeyPairGenerator generator = KeyPairGenerator.getInstance(ALGORITHM, "SunEC");
      generator.initialize(NamedParameterSpec.ED25519, new FixedBytes(seed.digest(secret)));
      KeyPair keys = generator.generateKeyPair();
      return new SharedIdentity(keys.getPrivate(), selfSigned(name, keys));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JDK lacks " + ALGORITHM, e);
    }
  }

  @Override
  public String toString() {
    return certificate.getSubjectX500Principal().getName();
  }

  /** A version 1 certificate that never expires (RFC 5280, 4.1.2.5). */
  private static X509Certificate selfSigned(String name, KeyPair keys)
      throws GeneralSecurityException {
    Der subject =
        Der.sequence(new Der(SET, Der.sequence(COMMON_NAME, text(UTF8_STRING, name)).toBytes()));
    Der body =
        Der.sequence(
            new Der(Der.INTEGER, new byte[] {1}),
            ED25519,
            subject,
            Der.sequence(
                text(UTC_TIME, "700101000000Z"), text(GENERALIZED_TIME, "99991231235959Z")),
            subject,
            Der.parse(keys.getPublic().getEncoded()));
    Signature signer = Signature.getInstance(ALGORITHM);
    signer.initSign(keys.getPrivate());
    signer.update(body.toBytes());
    byte[] signature = signer.sign();
    // A bit string begins with the number of its unused bits.
    byte[] bits = new byte[signature.length + 1];
    System.arraycopy(signature, 0, bits, 1, signature.length);
    byte[] encoded = Der.sequence(body, ED25519, new Der(BIT_STRING, bits)).toBytes();
    return (X509Certificate)
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(encoded));
  }

  private static Der objectId(String hex) {
    return new Der(OBJECT_ID, HexFormat.of().parseHex(hex));
  }

  private static Der text(int tag, String text) {
    return new Der(tag, text.getBytes(US_ASCII));
  }

  private static final class FixedBytes extends SecureRandom {
    private static final long serialVersionUID = 1L;

    private final byte[] bytes;

    FixedBytes(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public void nextBytes(byte[] out) {
      System.arraycopy(bytes, 0, out, 0, out.length);
    }
  }
}
