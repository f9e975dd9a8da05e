package dev.millrace.server.tls;

import dev.millrace.broker.internal.config.ConfigText;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.nist.NISTObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.EncryptedPrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.PBES2Parameters;
import org.bouncycastle.asn1.pkcs.PBKDF2Params;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.crypto.params.KeyParameter;
import org.bouncycastle.crypto.util.CipherFactory;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.operator.DefaultSecretKeySizeProvider;
import org.bouncycastle.operator.OperatorCreationException;

/**
 * Converts a traditional or an encrypted key to plain PKCS #8, which is the form that the JDK
 * reads.
 *
 * <p>This is the only class that names Bouncy Castle, which is an optional dependency. It does not
 * use that library's security provider: registering one would affect the whole JVM, and Oracle's
 * JDK refuses the ciphers of a provider whose signature was lost in a merged jar.
 */
final class OpensslKeys {
  /** A damaged count must not keep the server from starting for hours. */
  private static final BigInteger MAX_ITERATIONS = BigInteger.valueOf(10_000_000);

  private static final Map<ASN1ObjectIdentifier, String> KEY_DERIVATIONS =
      Map.of(
          PKCSObjectIdentifiers.id_hmacWithSHA1, "PBKDF2WithHmacSHA1",
          PKCSObjectIdentifiers.id_hmacWithSHA256, "PBKDF2WithHmacSHA256",
          PKCSObjectIdentifiers.id_hmacWithSHA384, "PBKDF2WithHmacSHA384",
          PKCSObjectIdentifiers.id_hmacWithSHA512, "PBKDF2WithHmacSHA512");

  private static final Set<ASN1ObjectIdentifier> PKCS8_CIPHERS =
      Set.of(
          PKCSObjectIdentifiers.des_EDE3_CBC,
          NISTObjectIdentifiers.id_aes128_CBC,
          NISTObjectIdentifiers.id_aes192_CBC,
          NISTObjectIdentifiers.id_aes256_CBC);

  private static final Set<String> TRADITIONAL_CIPHERS =
      Set.of("DES-EDE3-CBC", "AES-128-CBC", "AES-192-CBC", "AES-256-CBC");

  private interface Decryption {
    byte[] run() throws IOException, OperatorCreationException;
  }

  private OpensslKeys() {}

  /**
   * Returns the key's encoding in PKCS #8.
   *
   * @param password one byte in each char, as in all settings
   * @param certified the public key of the certificate that the key should belong to
   * @throws IOException naming what is wrong with the key or the password
   */
  static byte[] toPkcs8(Pem block, String password, PublicKey certified)
      throws IOException, GeneralSecurityException {
    try {
      if (block.isEncryptedPkcs8()) {
        return decryptPkcs8(EncryptedPrivateKeyInfo.getInstance(block.bytes()), password)
            .getEncoded();
      }
      String cipherInfo = block.cipherInfo();
      ASN1Sequence key =
          cipherInfo == null
              ? ASN1Sequence.getInstance(block.bytes())
              : decryptTraditional(block.bytes(), cipherInfo, password);
      // A traditional key lacks only the identifier of its algorithm, which the certificate has.
      AlgorithmIdentifier algorithm =
          SubjectPublicKeyInfo.getInstance(certified.getEncoded()).getAlgorithm();
      return new PrivateKeyInfo(algorithm, key).getEncoded();
    } catch (RuntimeException e) {
      // Bouncy Castle reports malformed ASN.1 with unchecked exceptions of many types.
      throw new IOException("its content is damaged", e);
    }
  }

  /** The scheme is PBES2 with PBKDF2, as in RFC 8018. */
  private static ASN1Sequence decryptPkcs8(EncryptedPrivateKeyInfo info, String password)
      throws IOException, GeneralSecurityException {
    AlgorithmIdentifier encryption = info.getEncryptionAlgorithm();
    requireSupported(encryption.getAlgorithm().equals(PKCSObjectIdentifiers.id_PBES2));
    PBES2Parameters scheme = PBES2Parameters.getInstance(encryption.getParameters());
    requireSupported(
        scheme.getKeyDerivationFunc().getAlgorithm().equals(PKCSObjectIdentifiers.id_PBKDF2));
    PBKDF2Params derivation =
        PBKDF2Params.getInstance(scheme.getKeyDerivationFunc().getParameters());
    AlgorithmIdentifier cipher = AlgorithmIdentifier.getInstance(scheme.getEncryptionScheme());
    String function = KEY_DERIVATIONS.get(derivation.getPrf().getAlgorithm());
    requireSupported(
        function != null
            && PKCS8_CIPHERS.contains(cipher.getAlgorithm())
            && derivation.getIterationCount().compareTo(MAX_ITERATIONS) <= 0);

    PBEKeySpec secret =
        new PBEKeySpec(
            ConfigText.decode(password).toCharArray(),
            derivation.getSalt(),
            derivation.getIterationCount().intValueExact(),
            DefaultSecretKeySizeProvider.INSTANCE.getKeySize(cipher));
    KeyParameter key =
        new KeyParameter(
            SecretKeyFactory.getInstance(function).generateSecret(secret).getEncoded());
    return decrypt(
        () -> {
          ByteArrayOutputStream plain = new ByteArrayOutputStream();
          try (OutputStream out =
              CipherFactory.createOutputStream(
                  plain, CipherFactory.createContentCipher(false, key, cipher))) {
            out.write(info.getEncryptedData());
          }
          return plain.toByteArray();
        });
  }

  private static ASN1Sequence decryptTraditional(byte[] data, String cipherInfo, String password)
      throws IOException {
    String[] nameAndIv = cipherInfo.split(",", 2);
    requireSupported(nameAndIv.length == 2 && TRADITIONAL_CIPHERS.contains(nameAndIv[0]));
    byte[] iv = HexFormat.of().parseHex(nameAndIv[1]);
    return decrypt(
        () ->
            new BcPEMDecryptorProvider(password.toCharArray()).get(nameAndIv[0]).decrypt(data, iv));
  }

  /** One wrong password in 256 gives valid padding, so only parsing the result tells for sure. */
  private static ASN1Sequence decrypt(Decryption decryption) throws IOException {
    try {
      return ASN1Sequence.getInstance(decryption.run());
    } catch (IOException | OperatorCreationException | RuntimeException e) {
      throw new IOException("tls-key-file-pass does not decrypt it", e);
    }
  }

  private static void requireSupported(boolean supported) throws IOException {
    if (!supported) {
      throw new IOException(
          "its encryption is not supported; convert it with openssl pkcs8 -topk8 -v2 aes256");
    }
  }
}
