package dev.millrace.cluster.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.cluster.disk.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.security.TlsConf;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.OpenSsl;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslProvider;

/**
 * The secret that a cluster's nodes and its operator share. Every connection between them is TLS
 * 1.3, on which both sides prove that they know it.
 *
 * <p>A key file has one secret on a line. The first is shown and all are accepted, so that a key
 * can be replaced one node at a time.
 */
public final class ClusterKey {
  private static final int MIN_SECRET_LENGTH = 32;
  private static final int MAX_FILE_BYTES = 4096;

  private final List<SharedIdentity> identities;
  private final int format;
  private final SharedIdentity own;

  private ClusterKey(List<String> secrets) {
    this(
        secrets.stream()
            .map(secret -> SharedIdentity.derive("millrace cluster", secret.getBytes(UTF_8)))
            .toList(),
        StorageFormat.CURRENT);
  }

  private ClusterKey(List<SharedIdentity> identities, int format) {
    this.identities = identities;
    this.format = format;
    own = identities.get(0).named(PeerFormat.certificateName(format));
  }

  /** A key that is stored nowhere, for nodes in one JVM. */
  public static ClusterKey random() {
    return new ClusterKey(List.of(newSecret()));
  }

  /**
   * Reads a key file.
   *
   * @throws IOException if it is missing, open to other users or holds no usable secret, naming the
   *     cause
   */
  public static ClusterKey read(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new NoSuchFileException(file.toString(), null, "the cluster's key file is missing");
    }
    List<String> secrets =
        Files.size(file) > MAX_FILE_BYTES
            ? List.of()
            : new String(Files.readAllBytes(file), UTF_8)
                .lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty())
                .toList();
    if (secrets.isEmpty() || secrets.stream().anyMatch(s -> s.length() < MIN_SECRET_LENGTH)) {
      throw new IOException(
          "%s is no cluster key: it needs lines of at least %d random characters, and at most %d bytes"
              .formatted(file, MIN_SECRET_LENGTH, MAX_FILE_BYTES));
    }
    requirePrivate(file);
    return new ClusterKey(secrets);
  }

  /** As {@link #read}, but first makes a missing file, private to its owner. */
  public static ClusterKey readOrCreate(Path file) throws IOException {
    if (Files.notExists(file)) {
      Path directory = file.toAbsolutePath().resolveSibling("");
      DurableFiles.createDirectory(directory);
      // A temporary file is born private.
      Path draft = Files.createTempFile(directory, "key", ".draft");
      Files.writeString(draft, newSecret() + "\n");
      DurableFiles.force(draft);
      Files.move(draft, file);
      DurableFiles.force(directory);
    }
    return read(file);
  }

  /** This key as a node of another storage format would use it. */
  public ClusterKey inFormat(int other) {
    return new ClusterKey(identities, other);
  }

  /** Connects to a node of any release. */
  public GrpcTlsConfig tls() {
    return tls(StorageFormat.FIRST);
  }

  /** Connects only to nodes that can read what this one stores. */
  public GrpcTlsConfig tlsForData() {
    return tls(format);
  }

  private GrpcTlsConfig tls(int leastFormat) {
    GrpcLog.quiet();
    GrpcTarget.registerResolver();
    return GrpcTlsConfig.newBuilder()
        .setPrivateKey(new TlsConf.PrivateKeyConf(own.key()))
        .setKeyCertificates(new TlsConf.CertificatesConf(own.certificate()))
        .setTrustManager(
            new PinnedTrust(
                identities.stream().map(each -> each.certificate().getPublicKey()).toList(),
                leastFormat))
        .setMutualTls(true)
        // The JDK's ciphers are slow enough to cost an election until they are compiled.
        .setSslProvider(OpenSsl.isAvailable() ? SslProvider.OPENSSL : SslProvider.JDK)
        .setProtocols("TLSv1.3")
        .build();
  }

  /** Root may lend its file to a group for reading, which is how containers are given secrets. */
  private static void requirePrivate(Path file) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    if (view != null) {
      PosixFileAttributes attributes = view.readAttributes();
      String allowed = attributes.owner().getName().equals("root") ? "rwxr-----" : "rwx------";
      if (!PosixFilePermissions.fromString(allowed).containsAll(attributes.permissions())) {
        throw new IOException(
            file + " is open to other users, and its key unlocks all data; run chmod 600 on it");
      }
    }
  }

  private static String newSecret() {
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);
    return HexFormat.of().formatHex(secret);
  }
}
