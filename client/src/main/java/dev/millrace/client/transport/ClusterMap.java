package dev.millrace.client.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A cluster's nodes, the link to each that all commands share, and which of them is thought to lead
 * each slot. A wrong guess costs a redirection. Only the loop may call.
 */
final class ClusterMap {
  static final Request CLUSTER_NODES = new Request("CLUSTER").add("NODES");

  /** A node that has owed an answer for this long may have been replaced. */
  static final long SILENCE_NANOS = MILLISECONDS.toNanos(500);

  private static final long PING_NANOS = MILLISECONDS.toNanos(1000);
  private static final long REFRESH_NANOS = MILLISECONDS.toNanos(50);
  private static final Request PING = new Request("PING");

  private final Dialer dialer;
  private final Executor loop;
  private final @Nullable Address[] leaders = new Address[SlotHash.SLOT_COUNT];
  private final Map<Address, NodeConnection> links = new HashMap<>();
  private List<Address> nodes = List.of();
  private int turn;
  private long refreshedNanos = System.nanoTime();

  ClusterMap(Dialer dialer, Executor loop, Connection first, Response firstAnswer) {
    this.dialer = dialer;
    this.loop = loop;
    links.put(first.address, new NodeConnection(first, loop));
    learn(first.address, firstAnswer);
  }

  Address leaderOf(int slot) {
    Address leader = leaders[slot];
    return leader != null ? leader : nextNode();
  }

  boolean isLedElsewhere(int slot, Address node) {
    return leaders[slot] != null && !node.equals(leaders[slot]);
  }

  void moved(int slot, Address leader) {
    leaders[slot] = leader;
  }

  /** One slot of each leader, and one of those without a leader, if there are such. */
  List<Integer> slotOfEachShard() {
    Map<@Nullable Address, Integer> slots = new HashMap<>();
    for (int slot = 0; slot < leaders.length; slot++) {
      slots.putIfAbsent(leaders[slot], slot);
    }
    return List.copyOf(slots.values());
  }

  NodeConnection linkTo(Address node) {
    NodeConnection link = reuseOrOpen(links.get(node), node);
    links.put(node, link);
    return link;
  }

  NodeConnection reuseOrOpen(@Nullable NodeConnection link, Address node) {
    if (link != null && link.isUsable() && link.address.equals(node)) {
      return link;
    }
    if (link != null) {
      link.close("the connection was lost");
    }
    return new NodeConnection(dialer.connect(node), loop);
  }

  /** Asks the next node for its view, unless one has just been asked. */
  void refresh() {
    if (System.nanoTime() - refreshedNanos > REFRESH_NANOS) {
      refreshedNanos = System.nanoTime();
      var unused = askNextNode();
    }
  }

  /** Looks for a node that answers while none does, even if no command waits. */
  void refreshIfAllSilent() {
    if (System.nanoTime() - refreshedNanos > SILENCE_NANOS && !dialer.watchdog.isAnyAnswering()) {
      refresh();
    }
  }

  /** The future ends once the node has answered or failed to, even if the loop has stopped. */
  CompletableFuture<Void> askNextNode() {
    NodeConnection link = linkTo(nextNode());
    if (link.silentNanos() > SILENCE_NANOS) {
      return CompletableFuture.completedFuture(null);
    }
    return link.send(CLUSTER_NODES)
        .thenAccept(answer -> learn(link.address, answer))
        .orTimeout(2 * SILENCE_NANOS, NANOSECONDS);
  }

  /** Tells a node that lets a command block from one that has stopped, or is cut off. */
  void probe(Address node) {
    NodeConnection link = linkTo(node);
    if (link.silentNanos() > SILENCE_NANOS) {
      refresh();
    } else if (link.isIdleFor(PING_NANOS)) {
      var unused =
          link.send(PING)
              .whenCompleteAsync(
                  (pong, failure) -> {
                    if (failure instanceof MillraceException known && known.isUnreachable()) {
                      refresh();
                    }
                  },
                  loop);
    }
  }

  /** Takes the nodes in turn, and passes over those that are silent. */
  private Address nextNode() {
    for (int tries = 0; tries < nodes.size(); tries++) {
      turn = (turn + 1) % nodes.size();
      NodeConnection link = links.get(nodes.get(turn));
      if (link == null || link.silentNanos() < SILENCE_NANOS) {
        break;
      }
    }
    return nodes.get(turn);
  }

  private void learn(Address source, Response answer) {
    List<Address> listed = new ArrayList<>(dialer.url.addresses);
    for (RedisClusterNode node : ClusterPartitionParser.parse(answer.text())) {
      RedisURI uri = node.getUri();
      // The address that led to a node is good, even if it names another, as behind a proxy.
      boolean isSource = node.is(RedisClusterNode.NodeFlag.MYSELF);
      if (isSource || uri != null) {
        Address address = isSource ? source : new Address(uri.getHost(), uri.getPort());
        listed.add(address);
        node.getSlots().forEach(slot -> leaders[slot] = address);
      }
    }
    nodes = listed.stream().distinct().toList();
    turn %= nodes.size();
    for (NodeConnection link : List.copyOf(links.values())) {
      if (!link.isUsable()) {
        links.remove(link.address);
        link.close("the connection was lost");
      }
    }
  }
}
