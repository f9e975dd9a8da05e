package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;

import dev.millrace.broker.internal.engine.Engine;
import io.netty.handler.codec.http.FullHttpResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers {@code /health}. */
final class Health {
  private Health() {}

  static FullHttpResponse of(Engine engine) {
    return respond(problemOf(engine, true));
  }

  static FullHttpResponse of(NodeView node) {
    List<NodeView.Replica> replicas = node.replicas();
    for (NodeView.Replica replica : replicas) {
      String problem =
          replica.led()
              ? problemOf(replica.broker().unwrap(Engine.class), replica.leads())
              : "no leader";
      if (problem != null) {
        return respond("shard " + replica.shard() + ": " + problem);
      }
    }
    return respond(node.isMember() ? null : "in no cluster");
  }

  private static @Nullable String problemOf(Engine engine, boolean takesWrites) {
    return engine.call(
        () -> {
          if (engine.isClosed()) {
            return "closed";
          } else if (engine.busyError() != null) {
            return "busy with a script";
          }
          if (engine.status().isLoading()) {
            return "loading a copy of its primary";
          } else if (takesWrites && engine.status().followsPrimary()) {
            return "following a primary";
          }
          return takesWrites && engine.writeRefusal() != null ? "storage refuses writes" : null;
        });
  }

  private static FullHttpResponse respond(@Nullable String problem) {
    return problem == null
        ? Responses.text(OK, "ready\n")
        : Responses.text(SERVICE_UNAVAILABLE, problem + "\n");
  }
}
