package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;

import dev.millrace.broker.internal.engine.Engine;
import io.netty.handler.codec.http.FullHttpResponse;
import org.jspecify.annotations.Nullable;

/**
 * The answer to {@code /health}. A full broker is ready, because only its consumers can make room,
 * and they must still be sent to it.
 *
 * @param problem null if there is none
 */
record Health(boolean ready, @Nullable String problem) {
  private static final Health WELL = new Health(true, null);

  static Health of(Engine engine) {
    return of(engine, true);
  }

  static Health of(NodeView node) {
    Health worst = WELL;
    for (NodeView.Replica replica : node.replicas()) {
      Health health =
          replica.led()
              ? of(replica.broker().unwrap(Engine.class), replica.leads())
              : unready("no leader");
      if (!health.ready) {
        return health.inShard(replica.shard());
      } else if (worst.problem == null && health.problem != null) {
        worst = health.inShard(replica.shard());
      }
    }
    return node.isMember() ? worst : unready("in no cluster");
  }

  String text() {
    if (problem == null) {
      return "ready";
    }
    return ready ? "ready, but " + problem : problem;
  }

  FullHttpResponse toResponse() {
    return Responses.text(ready ? OK : SERVICE_UNAVAILABLE, text() + "\n");
  }

  private Health inShard(int shard) {
    return new Health(ready, "shard " + shard + ": " + problem);
  }

  private static Health of(Engine engine, boolean takesWrites) {
    return engine.call(
        () -> {
          if (engine.isClosed()) {
            return unready("closed");
          } else if (engine.busyError() != null) {
            return unready("busy with a script");
          } else if (engine.status().isLoading()) {
            return unready("loading a copy of its primary");
          }
          return takesWrites ? ofWriter(engine) : WELL;
        });
  }

  private static Health ofWriter(Engine engine) {
    if (engine.status().followsPrimary()) {
      return unready("following a primary");
    } else if (engine.writeRefusal() != null) {
      return unready("storage refuses writes");
    } else if (engine.journal().diskShortage() != null) {
      // The journal is asked, because the memory limit hears of the disk only with a command.
      return new Health(true, "refusing producers: the disk is full");
    } else if (engine.memory().isFull() && !engine.memory().isDiskShort()) {
      return new Health(true, "refusing producers: memory is full");
    }
    return engine.status().isPaused() ? new Health(true, "paused by CLIENT PAUSE") : WELL;
  }

  private static Health unready(String problem) {
    return new Health(false, problem);
  }
}
