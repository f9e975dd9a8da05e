package dev.millrace.server.tls;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.List;
import java.util.Map;

/**
 * Reads a private key in any form that OpenSSL writes, and checks it against its certificate. A
 * plain PKCS #8 key needs only the JDK. The other forms go through {@link OpensslKeys}.
 */
final class PrivateKeys {
  private static final Map<String, String> SIGNATURES =
      Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

  private PrivateKeys() {}

  /** The first key among the blocks, which must belong to the certified public key. */
  static PrivateKey read(List<Pem> blocks, String password, PublicKey certified)
      throws IOException, GeneralSecurityException {
    Pem block =
        blocks.stream()
            .filter(each -> each.label().endsWith("PRIVATE KEY"))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("it holds no private key in PEM form"));
    require(
        !password.isEmpty() || (!block.isEncryptedPkcs8() && block.cipherInfo() == null),
        "it is encrypted, so tls-key-file-pass must be set");
    byte[] pkcs8 =
        block.label().equals("PRIVATE KEY") ? block.bytes() : convert(block, password, certified);
    return matchingKey(pkcs8, certified);
  }

  private static byte[] convert(Pem block, String password, PublicKey certified)
      throws IOException, GeneralSecurityException {
    try {
      return OpensslKeys.toPkcs8(block, password, certified);
    } catch (NoClassDefFoundError e) {
      throw new IllegalArgumentException(
          "an encrypted or traditional key needs org.bouncycastle:bcpkix-jdk18on on the class path;"
              + " add that, or convert the key with openssl pkcs8 -topk8 -nocrypt",
          e);
    }
  }

  /** Decodes the key, and proves with a signature that it belongs to the public key. */
  private static PrivateKey matchingKey(byte[] pkcs8, PublicKey certified)
      throws GeneralSecurityException {
    String algorithm = SIGNATURES.get(certified.getAlgorithm());
    require(algorithm != null, "only RSA, EC and EdDSA keys are supported");
    Signature signature = Signature.getInstance(algorithm);
    String mismatch = "it is not the key of the first certificate in tls-cert-file";
    try {
      PrivateKey key =
          KeyFactory.getInstance(certified.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
      signature.initSign(key);
      signature.update(certified.getEncoded());
      byte[] signed = signature.sign();
      signature.initVerify(certified);
      signature.update(certified.getEncoded());
      require(signature.verify(signed), mismatch);
      return key;
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException(mismatch, e);
    }
  }

  private static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalArgumentException(complaint);
    }
  }
}
