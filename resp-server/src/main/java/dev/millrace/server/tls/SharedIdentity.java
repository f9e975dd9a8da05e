package dev.millrace.server.tls;

import static java.math.BigInteger.ONE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECFieldFp;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.security.spec.EllipticCurve;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.KeyAgreement;

/**
 * A P-256 key that everybody who knows a secret derives alike, with a self-signed certificate.
 * Those who trust only that key thus authenticate each other with ordinary TLS.
 */
public record SharedIdentity(PrivateKey key, X509Certificate certificate) {
  private static final String SIGNATURE = "SHA256withECDSA";
  private static final int BIT_STRING = 0x03;
  private static final int OBJECT_ID = 0x06;
  private static final int UTF8_STRING = 0x0c;
  private static final int UTC_TIME = 0x17;
  private static final int GENERALIZED_TIME = 0x18;
  private static final int SET = 0x31;
  private static final Der SIGNATURE_ID = Der.sequence(objectId("2a8648ce3d040302"));
  private static final Der COMMON_NAME = objectId("550403");

  /** The secret is not stretched, so it must be long and random. */
  public static SharedIdentity derive(String name, byte[] secret) {
    try {
      MessageDigest seed = MessageDigest.getInstance("SHA-256");
      seed.update(name.getBytes(US_ASCII));
      KeyPair keys = keysOf(new BigInteger(1, seed.digest(secret)));
      return new SharedIdentity(keys.getPrivate(), selfSigned(name, keys));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JDK lacks the curve P-256", e);
    }
  }

  /** The same key, with a certificate of another name. */
  public SharedIdentity named(String name) {
    try {
      return new SharedIdentity(
          key, selfSigned(name, new KeyPair(certificate.getPublicKey(), key)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JDK cannot sign with the curve P-256", e);
    }
  }

  @Override
  public String toString() {
    return certificate.getSubjectX500Principal().getName();
  }

  /** The JDK computes no public key, but agreeing with the generator gives its x. */
  private static KeyPair keysOf(BigInteger seed) throws GeneralSecurityException {
    AlgorithmParameters parameters = AlgorithmParameters.getInstance("EC");
    parameters.init(new ECGenParameterSpec("secp256r1"));
    ECParameterSpec spec = parameters.getParameterSpec(ECParameterSpec.class);
    KeyFactory factory = KeyFactory.getInstance("EC");
    BigInteger scalar = seed.mod(spec.getOrder().subtract(ONE)).add(ONE);
    PrivateKey key = factory.generatePrivate(new ECPrivateKeySpec(scalar, spec));

    KeyAgreement agreement = KeyAgreement.getInstance("ECDH");
    agreement.init(key);
    agreement.doPhase(factory.generatePublic(new ECPublicKeySpec(spec.getGenerator(), spec)), true);
    BigInteger x = new BigInteger(1, agreement.generateSecret());
    EllipticCurve curve = spec.getCurve();
    BigInteger prime = ((ECFieldFp) curve.getField()).getP();
    BigInteger ySquared = x.pow(3).add(curve.getA().multiply(x)).add(curve.getB());
    BigInteger root = ySquared.modPow(prime.add(ONE).shiftRight(2), prime);

    byte[] signature = sign(key, new byte[0]);
    for (BigInteger y : List.of(root, prime.subtract(root))) {
      PublicKey candidate = factory.generatePublic(new ECPublicKeySpec(new ECPoint(x, y), spec));
      Signature verifier = Signature.getInstance(SIGNATURE);
      verifier.initVerify(candidate);
      if (verifier.verify(signature)) {
        return new KeyPair(candidate, key);
      }
    }
    throw new GeneralSecurityException("neither root is the public key");
  }

  private static byte[] sign(PrivateKey key, byte[] message) throws GeneralSecurityException {
    Signature signer = Signature.getInstance(SIGNATURE);
    signer.initSign(key);
    signer.update(message);
    return signer.sign();
  }

  /** A version 1 certificate that never expires (RFC 5280, 4.1.2.5). */
  private static X509Certificate selfSigned(String name, KeyPair keys)
      throws GeneralSecurityException {
    Der subject =
        Der.sequence(new Der(SET, Der.sequence(COMMON_NAME, text(UTF8_STRING, name)).toBytes()));
    Der body =
        Der.sequence(
            new Der(Der.INTEGER, new byte[] {1}),
            SIGNATURE_ID,
            subject,
            Der.sequence(
                text(UTC_TIME, "700101000000Z"), text(GENERALIZED_TIME, "99991231235959Z")),
            subject,
            Der.parse(keys.getPublic().getEncoded()));
    byte[] signature = sign(keys.getPrivate(), body.toBytes());
    // A bit string begins with the number of its unused bits.
    byte[] bits = new byte[signature.length + 1];
    System.arraycopy(signature, 0, bits, 1, signature.length);
    byte[] encoded = Der.sequence(body, SIGNATURE_ID, new Der(BIT_STRING, bits)).toBytes();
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
}
