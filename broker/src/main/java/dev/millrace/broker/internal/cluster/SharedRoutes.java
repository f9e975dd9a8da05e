package dev.millrace.broker.internal.cluster;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Changes the expiry routes of a whole cluster. The engine is held. */
public interface SharedRoutes {
  /**
   * Suspends the call until every shard has the change.
   *
   * @param route in its stored form, or null to delete it
   * @param reply is told whether there was a route of this name
   */
  void change(
      Call call, byte[] name, byte @Nullable [] route, BiConsumer<ReplySink, Boolean> reply);
}
