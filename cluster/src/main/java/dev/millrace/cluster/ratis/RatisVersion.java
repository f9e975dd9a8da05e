package dev.millrace.cluster.ratis;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Properties;
import org.apache.ratis.server.RaftServer;

/**
 * Refuses any Ratis but the one for which this package was written. The workarounds depend on its
 * private fields and on the order of its calls, so another version could lose data without a sign.
 */
public final class RatisVersion {
  private static final String SUPPORTED = "3.3.0";
  private static final List<String> ARTIFACTS =
      List.of("ratis-server", "ratis-grpc", "ratis-common");

  private RatisVersion() {}

  /**
   * Checks the class path.
   *
   * @throws IOException if it has another version, naming both
   */
  public static void require() throws IOException {
    require(RaftServer.class.getClassLoader());
  }

  static void require(ClassLoader libraries) throws IOException {
    for (String artifact : ARTIFACTS) {
      String found = versionOf(artifact, libraries);
      if (!found.equals(SUPPORTED)) {
        throw new IOException(
            "A Millrace node needs Apache Ratis %s, but the version of %s on its class path is %s"
                .formatted(SUPPORTED, artifact, found));
      }
    }
  }

  private static String versionOf(String artifact, ClassLoader libraries) throws IOException {
    Properties properties = new Properties();
    String name = "META-INF/maven/org.apache.ratis/" + artifact + "/pom.properties";
    try (InputStream in = libraries.getResourceAsStream(name)) {
      if (in != null) {
        properties.load(in);
      }
    }
    return properties.getProperty("version", "unknown");
  }
}
