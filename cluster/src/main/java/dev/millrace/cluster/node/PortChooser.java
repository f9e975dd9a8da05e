package dev.millrace.cluster.node;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.server.connection.Listeners;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds ports for a node's further replicas. */
final class PortChooser {
  /** Nodes whose ports differ by less than this never want the same one. */
  private static final int STEP = 100;

  private PortChooser() {}

  /** The first ports that are free at whole steps from the node's own, and that nobody claims. */
  static Membership.Ports choose(
      NodeSettings node, Catalog catalog, Collection<Membership.Ports> held) {
    Set<Integer> claimed = new HashSet<>();
    List<Membership.Ports> claims = new ArrayList<>(held);
    claims.add(node.ports());
    for (NodeEntry other : catalog.nodes()) {
      if (other.host().equals(node.host())) {
        claimed.addAll(List.of(other.port(), other.busPort()));
        catalog.groups().stream()
            .flatMap(memberships -> Stream.ofNullable(memberships.on(other.id())))
            .flatMap(membership -> Stream.ofNullable(membership.ports()))
            .forEach(claims::add);
      }
    }
    claims.forEach(ports -> claimed.addAll(List.of(ports.plain(), ports.tls())));
    int plain = next(node, node.ports().plain(), claimed);
    return new Membership.Ports(plain, next(node, node.ports().tls(), claimed));
  }

  /**
   * Tries the ports out.
   *
   * @throws UncheckedIOException if one is in use
   */
  static void requireFree(NodeSettings node, Membership.Ports ports) {
    IntStream.of(ports.plain(), ports.tls())
        .filter(port -> port != 0)
        .forEach(port -> Listeners.bind(node.settings().bind(), port, 1).close());
  }

  static boolean areFree(NodeSettings node, Membership.Ports ports) {
    try {
      requireFree(node, ports);
      return true;
    } catch (UncheckedIOException e) {
      return false;
    }
  }

  private static int next(NodeSettings node, int base, Set<Integer> claimed) {
    if (base == 0) {
      return 0;
    }
    return IntStream.concat(
            IntStream.iterate(base, port -> port <= NodeSettings.MAX_PORT, port -> port + STEP),
            IntStream.iterate(base, port -> port >= 1024, port -> port - STEP))
        .filter(port -> claimed.add(port) && areFree(node, new Membership.Ports(port, 0)))
        .findFirst()
        .orElseThrow(() -> new UncheckedIOException(new IOException("no port is free")));
  }
}
