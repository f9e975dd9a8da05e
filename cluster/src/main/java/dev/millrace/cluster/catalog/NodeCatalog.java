package dev.millrace.cluster.catalog;

import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.Peer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * A node's copy of the catalog, and its way to the voters. The copy is kept in a file, so that a
 * node starts its replicas before any majority is back. Any thread may call.
 */
public final class NodeCatalog implements CatalogStore, CatalogLog, AutoCloseable {
  private final Path file;
  private final RaftNode raft;
  private final List<Runnable> signals = new CopyOnWriteArrayList<>();
  private final Object clientLock = new Object();
  private volatile @Nullable Catalog copy;
  private List<Peer> clientPeers = List.of();
  private @Nullable RaftClient client;

  public NodeCatalog(Path file, RaftNode raft) throws IOException {
    this.file = file;
    this.raft = raft;
    copy = Json.load(file, Catalog.class);
  }

  /** Null until the node is made part of a cluster. */
  public @Nullable Catalog copy() {
    return copy;
  }

  @Override
  public Catalog current() {
    Catalog known = copy;
    if (known == null) {
      throw new RefusedChange("the node is not part of a cluster yet");
    }
    return known;
  }

  /** The ids of the nodes that a recovery has given up. */
  public List<String> lostNodes() {
    Catalog known = copy;
    return known == null ? List.of() : known.lostNodes();
  }

  /** Takes a committed version as the copy, if it is newer. The first one must name this node. */
  public void offer(Catalog offered) {
    synchronized (this) {
      Catalog known = copy;
      RefusedChange.unless(
          known == null ? offered.node(raft.id()) != null : known.id().equals(offered.id()),
          "the node is not part of this cluster");
      if (known != null && known.version() >= offered.version()) {
        return;
      }
      try {
        DurableFiles.replace(file, Json.write(offered));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      copy = offered;
    }
    signals.forEach(Runnable::run);
  }

  /** Makes this node one of the voters. */
  public RaftMember hostVoter(List<Peer> founders) throws IOException {
    return raft.host(current().id(), founders, new CatalogMachine(this::offer));
  }

  @Override
  public Catalog latest() throws IOException {
    return submit(null);
  }

  @Override
  public Catalog update(UnaryOperator<Catalog> change) throws IOException {
    return CatalogLog.super.update(change);
  }

  @Override
  public void onChange(Runnable signal) {
    signals.add(signal);
  }

  // A read is an entry too, because the read index of Ratis may be stale.
  @Override
  public Catalog submit(@Nullable Catalog proposal) throws IOException {
    Catalog before = current();
    ByteString entry =
        proposal == null ? ByteString.EMPTY : ByteString.copyFrom(Json.write(proposal));
    RaftClientReply reply;
    try {
      reply = clientFor(before).io().send(Message.valueOf(entry));
    } catch (IOException e) {
      throw new IOException("no majority of the catalog's keepers answers", e);
    }
    if (!reply.isSuccess()) {
      throw new IOException("the catalog's keepers refused an entry", reply.getException());
    }
    byte[] json = reply.getMessage().getContent().toByteArray();
    Catalog after = json.length == 0 ? before : Json.read(json, Catalog.class);
    if (after.lostNodes().size() < before.lostNodes().size()) {
      // The copy comes from a recovery, of which the voters' log has yet to learn.
      return submit(before);
    }
    offer(after);
    return after;
  }

  @Override
  public void close() throws IOException {
    synchronized (clientLock) {
      if (client != null) {
        client.close();
      }
    }
  }

  private RaftClient clientFor(Catalog catalog) throws IOException {
    List<Peer> peers =
        catalog.peers(catalog.voters().all().stream().map(Membership::node).toList());
    synchronized (clientLock) {
      if (client == null || !peers.equals(clientPeers)) {
        close();
        client = raft.client(catalog.id(), peers);
        clientPeers = peers;
      }
      return client;
    }
  }
}
