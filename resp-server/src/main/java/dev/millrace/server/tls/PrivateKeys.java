package dev.millrace.server.tls;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.ConfigText;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Reads keys in each form that OpenSSL writes. The JDK and Netty take only PKCS #8, and not with
 * the cipher that {@code openssl req} chooses.
 */
final class PrivateKeys {
  private static final int MAX_ITERATIONS = 10_000_000;
  private static final int TRADITIONAL_SALT_BYTES = 8;
  private static final String PBKDF2_OID = "2a864886f70d01050c";
  private static final String UNKNOWN_ENCRYPTION =
      "its encryption is not supported; convert it with openssl pkcs8 -topk8 -v2 aes256";
  private static final Map<String, String> DIGESTS_BY_OID =
      Map.of(
          "2a864886f70d0207",
          "SHA1",
          "2a864886f70d0209",
          "SHA256",
          "2a864886f70d020a",
          "SHA384",
          "2a864886f70d020b",
          "SHA512");
  private static final Map<String, String> SIGNATURES =
      Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");
  private static final List<Encryption> ENCRYPTIONS =
      List.of(
          new Encryption("DES-EDE3-CBC", "2a864886f70d0307", "DESede", 24),
          new Encryption("AES-128-CBC", "608648016503040102", "AES", 16),
          new Encryption("AES-192-CBC", "608648016503040116", "AES", 24),
          new Encryption("AES-256-CBC", "60864801650304012a", "AES", 32));

  private record Encryption(String name, String oid, String algorithm, int keyBytes) {
    static Encryption of(String nameOrOid) {
      return ENCRYPTIONS.stream()
          .filter(known -> known.name.equals(nameOrOid) || known.oid.equals(nameOrOid))
          .findFirst()
          .orElseThrow(() -> new IllegalArgumentException(UNKNOWN_ENCRYPTION));
    }

    @SuppressWarnings("InsecureCryptoUsage") // The file has chosen the cipher.
    byte[] decrypt(byte[] key, byte[] iv, byte[] data) throws GeneralSecurityException {
      Cipher cipher = Cipher.getInstance(algorithm + "/CBC/PKCS5Padding");
      cipher.init(
          Cipher.DECRYPT_MODE,
          new SecretKeySpec(key, 0, keyBytes, algorithm),
          new IvParameterSpec(iv));
      try {
        byte[] plain = cipher.doFinal(data);
        // One wrong password in 256 gives valid padding.
        var unused = Der.parse(plain);
        return plain;
      } catch (GeneralSecurityException | IllegalArgumentException e) {
        throw new IllegalArgumentException("tls-key-file-pass does not decrypt it", e);
      }
    }
  }

  private PrivateKeys() {}

  /** The first key among the blocks, which must be the counterpart of a certificate's. */
  static PrivateKey read(List<Pem> blocks, String password, PublicKey certified)
      throws GeneralSecurityException {
    Pem block =
        blocks.stream()
            .filter(each -> each.label().endsWith("PRIVATE KEY"))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("it holds no private key in PEM form"));
    boolean isEncryptedPkcs8 = block.label().startsWith("ENCRYPTED");
    require(
        !password.isEmpty() || (!isEncryptedPkcs8 && block.cipherInfo() == null),
        "it is encrypted, so tls-key-file-pass must be set");
    byte[] bytes = block.bytes();
    if (isEncryptedPkcs8) {
      bytes = decryptPkcs8(Der.parse(bytes), password);
    } else if (!block.label().equals("PRIVATE KEY")) {
      // A traditional key lacks only the algorithm's identifier, which the certificate has.
      byte[] bare =
          block.cipherInfo() == null
              ? bytes
              : decryptTraditional(bytes, block.cipherInfo(), password);
      Der algorithm = Der.parse(certified.getEncoded()).child(0);
      bytes =
          Der.sequence(
                  new Der(Der.INTEGER, new byte[1]), algorithm, new Der(Der.OCTET_STRING, bare))
              .toBytes();
    }
    return counterpart(bytes, certified);
  }

  private static PrivateKey counterpart(byte[] pkcs8, PublicKey certified)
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

  /** PBES2 with PBKDF2, as in RFC 8018. */
  private static byte[] decryptPkcs8(Der info, String password) throws GeneralSecurityException {
    Der scheme = info.child(0).child(1);
    Der derivation = scheme.child(0);
    require(
        derivation.tag() == Der.SEQUENCE && derivation.child(0).hex().equals(PBKDF2_OID),
        UNKNOWN_ENCRYPTION);
    Der parameters = derivation.child(1);
    Der last = parameters.child(parameters.children().size() - 1);
    String digest = last.tag() == Der.SEQUENCE ? DIGESTS_BY_OID.get(last.child(0).hex()) : "SHA1";
    int iterations = new BigInteger(1, parameters.child(1).content()).intValue();
    require(digest != null && iterations <= MAX_ITERATIONS, UNKNOWN_ENCRYPTION);
    Encryption encryption = Encryption.of(scheme.child(1).child(0).hex());
    PBEKeySpec secret =
        new PBEKeySpec(
            ConfigText.decode(password).toCharArray(),
            parameters.child(0).content(),
            iterations,
            encryption.keyBytes * Byte.SIZE);
    byte[] key =
        SecretKeyFactory.getInstance("PBKDF2WithHmac" + digest).generateSecret(secret).getEncoded();
    return encryption.decrypt(key, scheme.child(1).child(1).content(), info.child(1).content());
  }

  /** The key is a chain of MD5 digests of the password and the start of the IV. */
  private static byte[] decryptTraditional(byte[] data, String cipherInfo, String password)
      throws GeneralSecurityException {
    int comma = cipherInfo.indexOf(',');
    Encryption encryption = Encryption.of(cipherInfo.substring(0, Math.max(comma, 0)));
    byte[] iv = HexFormat.of().parseHex(cipherInfo.substring(comma + 1));
    MessageDigest md5 = MessageDigest.getInstance("MD5");
    ByteArrayOutputStream key = new ByteArrayOutputStream();
    byte[] link = Bytes.EMPTY;
    while (key.size() < encryption.keyBytes) {
      md5.update(link);
      md5.update(Bytes.of(password));
      link = md5.digest(Arrays.copyOf(iv, TRADITIONAL_SALT_BYTES));
      key.writeBytes(link);
    }
    return encryption.decrypt(key.toByteArray(), iv, data);
  }

  private static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalArgumentException(complaint);
    }
  }
}
