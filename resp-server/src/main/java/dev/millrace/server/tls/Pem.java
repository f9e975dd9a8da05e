package dev.millrace.server.tls;

import dev.millrace.broker.internal.config.ConfigText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One block of a PEM file.
 *
 * @param label such as {@code CERTIFICATE}
 * @param cipherInfo the {@code DEK-Info} header of a key in OpenSSL's traditional encryption
 */
record Pem(String label, @Nullable String cipherInfo, String base64) {
  private static final String BEGIN = "-----BEGIN ";
  private static final String CIPHER_HEADER = "DEK-Info:";

  /** Reads all the blocks of a file, and ignores any text between them. */
  static List<Pem> read(Path file) throws IOException {
    List<Pem> blocks = new ArrayList<>();
    String label = null;
    String cipherInfo = null;
    StringBuilder base64 = new StringBuilder();
    for (String line : ConfigText.lines(file).stream().map(String::strip).toList()) {
      if (line.startsWith(BEGIN)) {
        label = line.substring(BEGIN.length()).replace("-", "");
        cipherInfo = null;
        base64.setLength(0);
      } else if (line.startsWith("-----END ") && label != null) {
        blocks.add(new Pem(label, cipherInfo, base64.toString()));
        label = null;
      } else if (line.startsWith(CIPHER_HEADER)) {
        cipherInfo = line.substring(CIPHER_HEADER.length()).strip();
      } else if (!line.contains(":")) {
        base64.append(line);
      }
    }
    if (label != null) {
      throw new IOException("its last block has no END line");
    }
    return blocks;
  }

  boolean isEncryptedPkcs8() {
    return label.startsWith("ENCRYPTED");
  }

  byte[] bytes() {
    return Base64.getDecoder().decode(base64);
  }
}
