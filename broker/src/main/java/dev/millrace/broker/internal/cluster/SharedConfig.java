package dev.millrace.broker.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Joins one broker's {@code ACL} and {@code CONFIG} commands to its cluster's {@link Overrides}. A
 * command does not change its own broker. It publishes the change, which then comes back to every
 * replica through {@link #adopt}. Only the engine's holder may call.
 */
public final class SharedConfig {
  private final List<Consumer<Overrides>> listeners = new ArrayList<>();
  private @Nullable Publisher publisher;
  private long version = Overrides.NONE.version();

  /** Stores changes for a whole cluster. */
  public interface Publisher {
    /**
     * Suspends the call until every node that can be reached has adopted the change.
     *
     * @param change gets the cluster's latest overrides, with the engine held. It may run more than
     *     once, and may throw {@link ErrorReply}.
     * @param reply runs with the engine held, if all went well and the client still waits
     */
    void publish(Call call, UnaryOperator<Overrides> change, Consumer<ReplySink> reply);
  }

  public void publishThrough(Publisher publisher) {
    this.publisher = publisher;
  }

  /** False if the broker keeps its users and settings to itself. */
  public boolean isShared() {
    return publisher != null;
  }

  /** See {@link Publisher#publish}. */
  public void change(Call call, UnaryOperator<Overrides> change, Consumer<ReplySink> reply) {
    if (call.isNested()) {
      throw new ErrorReply(
          "ERR in a cluster, a transaction cannot change users or the settings that all nodes share");
    }
    requireNonNull(publisher).publish(call, change, reply);
  }

  public void onAdopted(Consumer<Overrides> listener) {
    listeners.add(listener);
  }

  /** Puts the overrides into effect, unless it has these or newer ones. */
  public void adopt(Overrides overrides) {
    if (overrides.version() > version) {
      listeners.forEach(listener -> listener.accept(overrides));
      version = overrides.version();
    }
  }
}
