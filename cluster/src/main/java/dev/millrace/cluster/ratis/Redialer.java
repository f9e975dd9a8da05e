package dev.millrace.cluster.ratis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.cluster.disk.NodeDisk;
import dev.millrace.cluster.rpc.NodeClient;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.thread.RaftThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServerRpc;

/**
 * Pings the other nodes, and makes Ratis connect anew to one that does not answer.
 *
 * <p>Ratis keeps a failed connection, on which gRPC and TCP back off for up to two minutes. A node
 * that has returned would get no request for its vote for that long. The reconnecting can go when
 * Ratis lets that backoff be limited. The pings must stay, because their answers tell how much disk
 * space the other nodes have left.
 */
public final class Redialer implements AutoCloseable {
  public static final String PING = "raft.ping";

  private static final long PERIOD_MILLIS = 1000;
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private final NodeClient calls;
  private final RaftServerRpc rpc;
  private final NodeDisk disk;
  private final Set<Peer> asked = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(work -> RaftThreads.daemon("redialer", work));

  public Redialer(NodeClient calls, RaftServerRpc rpc, NodeDisk disk, Supplier<List<Peer>> peers) {
    this.calls = calls;
    this.rpc = rpc;
    this.disk = disk;
    var unused =
        timer.scheduleWithFixedDelay(
            () -> peers.get().forEach(this::ask), PERIOD_MILLIS, PERIOD_MILLIS, MILLISECONDS);
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  private void ask(Peer peer) {
    if (asked.add(peer)) {
      var unused =
          calls
              .call(peer.address(), PING, new byte[0], TIMEOUT)
              .whenComplete(
                  (reply, failure) -> {
                    asked.remove(peer);
                    if (failure == null) {
                      disk.heard(peer.id(), reply);
                    } else if (!timer.isShutdown()) {
                      disk.lost(peer.id());
                      rpc.handleException(
                          RaftPeerId.valueOf(peer.id()), new IOException(failure), true);
                    }
                  });
    }
  }
}
