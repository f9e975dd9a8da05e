package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.PrimaryAddress;
import dev.millrace.broker.internal.config.PrimaryDirectives;
import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A connection on which a primary takes this broker for a replica. The engine must not be held. */
final class PrimaryConnection {
  private static final Pattern FULL = Pattern.compile("\\+FULLRESYNC (\\w{1,64}) (\\d{1,18})");
  private static final Pattern CONTINUED = Pattern.compile("\\+CONTINUE(?: (\\w{1,64}))?");

  /** The newest Valkey whose RDB files Millrace reads. */
  private static final String VALKEY_VERSION = "9.1.0";

  final PrimaryInput in;

  private final OutputStream out;

  /**
   * Where the stream begins.
   *
   * @param needsCopy whether an RDB file comes first, to replace all data
   */
  record Start(StreamPosition position, boolean needsCopy) {}

  /** Connects the socket, which any thread may close to end every wait. */
  PrimaryConnection(Socket socket, PrimaryAddress primary, Settings settings, @Nullable Host host)
      throws IOException {
    long timeoutMillis = TimeUnit.SECONDS.toMillis(settings.get(PrimaryDirectives.TIMEOUT_SECONDS));
    socket.setSoTimeout((int) Math.min(Integer.MAX_VALUE, timeoutMillis));
    socket.setTcpNoDelay(true);
    socket.connect(new InetSocketAddress(primary.host(), primary.port()), socket.getSoTimeout());
    Socket secured = socket;
    if (settings.get(PrimaryDirectives.TLS)) {
      if (host == null) {
        throw new IOException("tls-replication needs millrace-server, and this broker is embedded");
      }
      secured = host.secure(socket, primary, settings);
    }
    in = new PrimaryInput(secured.getInputStream());
    out = secured.getOutputStream();
  }

  /** Signs in, and asks for the stream from this position on. */
  Start handshake(Settings settings, StreamPosition position) throws IOException {
    String user = settings.get(PrimaryDirectives.USER);
    String password = settings.get(PrimaryDirectives.PASSWORD);
    if (!password.isEmpty()) {
      require("AUTH", user.isEmpty() ? call("AUTH", password) : call("AUTH", user, password));
    }
    int port = settings.port() == 0 ? settings.tlsPort() : settings.port();
    require("REPLCONF", call("REPLCONF", "listening-port", Integer.toString(port)));
    require("REPLCONF", call("REPLCONF", "capa", "eof", "capa", "psync2"));
    // Valkey sends its newer files only to a replica that names its version. Redis refuses this.
    call("REPLCONF", "version", VALKEY_VERSION);
    boolean resumes = !position.replicationId().isEmpty();
    String reply =
        resumes
            ? call("PSYNC", position.replicationId(), Long.toString(position.offset() + 1))
            : call("PSYNC", "?", "-1");
    require("PSYNC", reply);
    Matcher full = FULL.matcher(reply);
    if (full.matches()) {
      return new Start(new StreamPosition(full.group(1), Long.parseLong(full.group(2)), 0), true);
    }
    Matcher continued = CONTINUED.matcher(reply);
    if (!resumes || !continued.matches()) {
      throw PrimaryInput.notRedis();
    }
    // After a failover, the same stream goes on under a new id.
    String id = continued.group(1) == null ? position.replicationId() : continued.group(1);
    return new Start(new StreamPosition(id, position.offset(), position.database()), false);
  }

  /**
   * Says how much of the stream is durable here, which {@code WAIT} counts.
   *
   * @param forced whether it is on disk too, which {@code WAITAOF} counts
   */
  void acknowledge(long offset, boolean forced) throws IOException {
    send("REPLCONF", "ACK", Long.toString(offset), "FACK", forced ? Long.toString(offset) : "0");
  }

  /** Shows that this broker is alive, while it has nothing to acknowledge. */
  void keepAlive() throws IOException {
    out.write('\n');
  }

  private String call(String... words) throws IOException {
    send(words);
    return in.line();
  }

  private void send(String... words) throws IOException {
    StringBuilder command = new StringBuilder("*").append(words.length).append("\r\n");
    for (String word : words) {
      command.append('$').append(word.length()).append("\r\n").append(word).append("\r\n");
    }
    out.write(Bytes.of(command.toString()));
  }

  private static void require(String command, String reply) throws IOException {
    if (reply.startsWith("-NOAUTH")) {
      throw new IOException("it wants a password; set masterauth");
    } else if (reply.startsWith("-")) {
      // A server that lacks a command repeats its arguments, and those of AUTH are secret.
      String error = reply.substring(1).split(", with args", 2)[0];
      throw new IOException("it answers " + command + " with: " + error);
    }
  }
}
