package dev.millrace.cluster.catalog;

import io.netty.util.NetUtil;

/**
 * One process of a cluster.
 *
 * @param id chosen when its directory is made, so a node that has lost its data is a new one
 * @param port where its first replica serves clients; the TLS port if there is no other
 * @param busPort where the other nodes reach it
 * @param leaving whether it is handing its replicas to other nodes
 * @param down whether the catalog's leader has lost touch with it
 */
public record NodeEntry(
    String id, String host, int port, int busPort, boolean leaving, boolean down) {
  /** What operators call it. */
  public String name() {
    return NetUtil.toSocketAddressString(host, port);
  }

  public String busAddress() {
    return NetUtil.toSocketAddressString(host, busPort);
  }

  public NodeEntry withDown(boolean down) {
    return new NodeEntry(id, host, port, busPort, leaving, down);
  }

  NodeEntry asLeaving() {
    return new NodeEntry(id, host, port, busPort, true, down);
  }

  NodeEntry asStaying() {
    return new NodeEntry(id, host, port, busPort, false, down);
  }
}
