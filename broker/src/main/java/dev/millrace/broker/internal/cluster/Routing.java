package dev.millrace.broker.internal.cluster;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.session.Session;
import org.jspecify.annotations.Nullable;

/** What the dispatcher asks of a cluster. Only the engine's holder may call. */
public interface Routing {
  /** How long a command that met a transient error waits before it is tried again. */
  long RETRY_MILLIS = 10;

  /** The routing of a broker that is no cluster, and so serves every key. */
  Routing NONE = new Routing() {};

  /** The error for a command that a client has sent, or null if it may run here. */
  default @Nullable String refusal(Call call) {
    return null;
  }

  /** The error for a blocked command that is to run again, or null if it may. */
  default @Nullable String blockedRefusal(Call call) {
    return null;
  }

  /** Whether an error is one of routing, which {@code EXEC} passes on as it is. */
  default boolean isRoutingError(String error) {
    return false;
  }

  /** Whether an error comes from an election or a hand-over, and so may soon pass. */
  default boolean isTransient(String error) {
    return false;
  }

  /** Whether a refused command should be tried again in place of getting its error. */
  default boolean shouldRetry(Session session, String error) {
    return false;
  }
}
