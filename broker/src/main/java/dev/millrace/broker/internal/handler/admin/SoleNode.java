package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.cluster.SlotRange;
import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.session.ClientDetails;
import java.util.List;

/** The cluster of {@code cluster-enabled yes}, as one client sees it: a node with every slot. */
record SoleNode(String myId, String myShardId, Call call) implements ClusterView {
  @Override
  public Topology topology() {
    Settings settings = call.settings();
    Topology.Member self =
        new Topology.Member(myId, host(), settings.port(), settings.tlsPort(), 0, true);
    List<SlotRange> slots = List.of(new SlotRange(0, HashSlot.COUNT - 1));
    return new Topology(0, List.of(new Topology.Shard(myShardId, slots, self, List.of(), true, 0)));
  }

  @Override
  public boolean leads() {
    return true;
  }

  @Override
  public long offsetOf(String memberId) {
    return 0;
  }

  /** The address that this client reached, which is the one sure to work for it. */
  private String host() {
    ClientDetails client = call.session().client().details();
    String address = client.localAddress();
    return client.isInProcess()
        ? ""
        : address.substring(0, address.lastIndexOf(':')).replace("[", "").replace("]", "");
  }
}
