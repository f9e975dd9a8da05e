package dev.millrace.cluster.rpc;

import static java.math.BigInteger.ONE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.time.Instant;
import java.util.Date;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v1CertificateBuilder;
import org.bouncycastle.crypto.ec.CustomNamedCurves;
import org.bouncycastle.math.ec.FixedPointCombMultiplier;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * A P-256 key that is derived from a secret, with a self-signed certificate. Nodes that know the
 * secret derive the same key and trust no other, so they authenticate each other with ordinary TLS.
 */
record SharedIdentity(PrivateKey key, X509Certificate certificate) {
  private static final String CURVE = "secp256r1";

  /** This date means that a certificate never expires (RFC 5280, 4.1.2.5). */
  private static final Instant NO_EXPIRY = Instant.parse("9999-12-31T23:59:59Z");

  /** The secret is not stretched, so it must be long and random. */
  static SharedIdentity derive(String name, byte[] secret) {
    try {
      AlgorithmParameters parameters = AlgorithmParameters.getInstance("EC");
      parameters.init(new ECGenParameterSpec(CURVE));
      ECParameterSpec curve = parameters.getParameterSpec(ECParameterSpec.class);
      MessageDigest seed = MessageDigest.getInstance("SHA-256");
      seed.update(name.getBytes(US_ASCII));
      BigInteger scalar =
          new BigInteger(1, seed.digest(secret)).mod(curve.getOrder().subtract(ONE)).add(ONE);
      KeyFactory keys = KeyFactory.getInstance("EC");
      return selfSigned(
          name,
          keys.generatePrivate(new ECPrivateKeySpec(scalar, curve)),
          keys.generatePublic(new ECPublicKeySpec(publicPoint(scalar), curve)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JDK lacks the curve P-256", e);
    }
  }

  /** The same key, with a certificate of another name. */
  SharedIdentity named(String name) {
    return selfSigned(name, key, certificate.getPublicKey());
  }

  @Override
  public String toString() {
    return certificate.getSubjectX500Principal().getName();
  }

  /** The JDK has no method that computes the public key of a private one. */
  private static ECPoint publicPoint(BigInteger scalar) {
    var point =
        new FixedPointCombMultiplier()
            .multiply(CustomNamedCurves.getByName(CURVE).getG(), scalar)
            .normalize();
    return new ECPoint(
        point.getAffineXCoord().toBigInteger(), point.getAffineYCoord().toBigInteger());
  }

  private static SharedIdentity selfSigned(String name, PrivateKey key, PublicKey publicKey) {
    X500Principal subject = new X500Principal("CN=" + name);
    try {
      var signed =
          new JcaX509v1CertificateBuilder(
                  subject, ONE, Date.from(Instant.EPOCH), Date.from(NO_EXPIRY), subject, publicKey)
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(key));
      return new SharedIdentity(key, new JcaX509CertificateConverter().getCertificate(signed));
    } catch (OperatorCreationException | CertificateException e) {
      throw new IllegalStateException("this JDK cannot sign with the curve P-256", e);
    }
  }
}
