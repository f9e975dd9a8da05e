package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.ChannelMessage;
import dev.millrace.broker.Reply;
import dev.millrace.broker.Subscription;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.session.Session;
import java.net.URLEncoder;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One request's connection to the broker, as the user who sent it.
 *
 * <p>Even a read waits until earlier writes are on disk. So a view {@linkplain #send sends} all
 * that it can before it asks for a reply.
 */
final class UserConnection implements AutoCloseable {
  static final String NAME = "dashboard";
  static final int LISTED_BYTES = 1024;
  static final int DETAILED_BYTES = 64 * 1024;

  private static final long PATIENCE_SECONDS = 10;
  private static final long SEARCH_MILLIS = 50;
  private static final Pattern DENIED_COMMAND = Pattern.compile("'([\\w.|-]+)' command$");

  private final BrokerConnection connection;
  private final long startedNanos = System.nanoTime();
  private final BasicCredentials credentials;
  private final Set<String> deniedCommands = new TreeSet<>();
  private boolean seesEveryKey;

  /** A command that has run, and whose reply may still wait for the disk. */
  final class Pending {
    private final CompletableFuture<Reply> future;

    private Pending(CompletableFuture<Reply> future) {
      this.future = future;
    }

    Reply get() {
      try {
        return future.get(PATIENCE_SECONDS, SECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof BrokerException error ? error : new IllegalStateException(e);
      } catch (TimeoutException e) {
        throw new HttpError(
            SERVICE_UNAVAILABLE, "The broker is paused, or its disk is far behind.");
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new HttpError(SERVICE_UNAVAILABLE, "The dashboard is closing.");
      }
    }

    /**
     * Nil if the key has changed its type since it was listed, or if the user may not see it. The
     * page is then {@linkplain #access told} that something is left out.
     */
    Reply orNil() {
      try {
        return get();
      } catch (BrokerException e) {
        if (e.code().equals("NOPERM")) {
          noteDenial(e);
        } else if (!e.code().equals("WRONGTYPE")) {
          throw e;
        }
        return new Reply.Nil();
      }
    }
  }

  private UserConnection(BrokerConnection connection, BasicCredentials credentials) {
    this.connection = connection;
    this.credentials = credentials;
    connection.abridgeStrings(LISTED_BYTES);
  }

  static UserConnection signIn(Broker broker, BasicCredentials user) {
    Engine engine = broker.unwrap(Engine.class);
    UserConnection caller = new UserConnection(broker.connect(), user);
    try {
      Session session = caller.connection.unwrap(Session.class);
      engine.run(() -> session.set(Session.Mode.UNCOUNTED, true));
      caller.call(
          "HELLO", 3, "AUTH", Bytes.of(user.user), Bytes.of(user.password), "SETNAME", NAME);
      caller.seesEveryKey = engine.call(() -> mayReadEveryKey(session));
      return caller;
    } catch (RuntimeException e) {
      caller.close();
      throw e;
    }
  }

  /** The user's name, with one byte in each char. */
  String user() {
    return credentials.user;
  }

  boolean seesEveryKey() {
    return seesEveryKey;
  }

  /** Tells the page who has asked, and what was kept from them, in the form of a URL's query. */
  String access() {
    return "user="
        + URLEncoder.encode(user(), ISO_8859_1).replace("+", "%20")
        + ("&signedIn=" + (credentials.isAnonymous() ? "no" : "yes"))
        + ("&keys=" + (seesEveryKey ? "all" : "some"))
        + ("&denied=" + String.join(",", deniedCommands));
  }

  Subscription subscribe(Consumer<ChannelMessage> listener, Scope scope, byte[] name) {
    return switch (scope) {
      case CHANNEL -> connection.subscribe(listener, name);
      case PATTERN -> connection.psubscribe(listener, name);
      case SHARD -> connection.ssubscribe(listener, name);
    };
  }

  Pending send(String command, Object... arguments) {
    try {
      return new Pending(connection.callAsync(command, arguments));
    } catch (IllegalStateException earlierCommandWaits) {
      throw new HttpError(
          SERVICE_UNAVAILABLE,
          "The broker holds commands back. It is paused, or their shard has no leader just now.");
    }
  }

  Reply call(String command, Object... arguments) {
    return send(command, arguments).get();
  }

  /** Makes later replies show more of each long value. */
  void showDetail() {
    showDetail(DETAILED_BYTES);
  }

  void showDetail(int maxBytes) {
    connection.abridgeStrings(maxBytes);
  }

  /** Whether a search may take another step. Otherwise the page asks for the rest. */
  boolean hasTimeLeft() {
    return elapsedMillis() < SEARCH_MILLIS;
  }

  long elapsedMillis() {
    return NANOSECONDS.toMillis(System.nanoTime() - startedNanos);
  }

  @Override
  public void close() {
    connection.close();
  }

  private void noteDenial(BrokerException denial) {
    Matcher command = DENIED_COMMAND.matcher(String.valueOf(denial.getMessage()));
    if (command.find()) {
      deniedCommands.add(command.group(1));
    } else {
      seesEveryKey = false;
    }
  }

  private static boolean mayReadEveryKey(Session session) {
    Restrictions rules = Restrictions.of(session);
    return rules == null || rules.mayReadEveryKey();
  }
}
