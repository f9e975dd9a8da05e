package dev.millrace.cluster.catalog;

import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.ratis.DurableMachine;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.LifeCycle;
import org.apache.ratis.util.MD5FileUtil;

/**
 * A voter's state machine: one register with compare-and-set, as {@link CatalogLog} describes. It
 * begins empty, which stands for the first version, since each founder is handed that one.
 */
final class CatalogMachine extends DurableMachine {
  private final SimpleStateMachineStorage storage = new SimpleStateMachineStorage();
  private final Consumer<Catalog> onChange;
  private ByteString json = ByteString.EMPTY;
  private long version = Catalog.FIRST_VERSION;
  private int lostNodes;

  CatalogMachine(Consumer<Catalog> onChange) {
    this.onChange = onChange;
  }

  @Override
  public void initialize(RaftServer server, RaftGroupId group, RaftStorage raftStorage)
      throws IOException {
    super.initialize(server, group, raftStorage);
    storage.init(raftStorage);
    reinitialize();
  }

  @Override
  public void pause() {
    super.pause();
    getLifeCycle().compareAndTransition(LifeCycle.State.RUNNING, LifeCycle.State.PAUSING);
    getLifeCycle().compareAndTransition(LifeCycle.State.PAUSING, LifeCycle.State.PAUSED);
  }

  @Override
  public void reinitialize() throws IOException {
    super.reinitialize();
    getLifeCycle().startAndTransition(this::loadSnapshot, IOException.class);
  }

  @Override
  public StateMachineStorage getStateMachineStorage() {
    return storage;
  }

  @Override
  public synchronized CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
    LogEntryProto entry = transaction.getLogEntry();
    ByteString proposal = entry.getStateMachineLogEntry().getLogData();
    if (!proposal.isEmpty()) {
      Catalog catalog = Json.read(proposal.toByteArray(), Catalog.class);
      // A recovery that bypassed the voters has passed over versions.
      boolean recovers = catalog.lostNodes().size() > lostNodes && catalog.version() > version;
      if (catalog.version() == version + 1 || recovers) {
        accept(proposal, catalog);
      }
    }
    updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
    return CompletableFuture.completedFuture(Message.valueOf(json));
  }

  @Override
  public synchronized long takeSnapshot() throws IOException {
    TermIndex last = getLastAppliedTermIndex();
    File file = storage.getSnapshotFile(last.getTerm(), last.getIndex());
    byte[] bytes = json.toByteArray();
    MD5Hash digest = MD5Hash.newInstance(MD5FileUtil.newMD5().digest(bytes));
    // A full disk leaves an empty sum, which would make a snapshot beside it count as damaged.
    MD5FileUtil.saveMD5File(file, digest);
    DurableFiles.replace(file.toPath(), bytes);
    storage.updateLatestSnapshot(
        new SingleFileSnapshotInfo(new FileInfo(file.toPath(), digest), last));
    return last.getIndex();
  }

  private synchronized void loadSnapshot() throws IOException {
    SingleFileSnapshotInfo snapshot = storage.loadLatestSnapshot();
    if (snapshot != null) {
      Path file = snapshot.getFile().getPath();
      if (snapshot.hasMd5()) {
        MD5FileUtil.verifySavedMD5(file.toFile(), MD5FileUtil.computeMd5ForFile(file.toFile()));
      }
      byte[] stored = Files.readAllBytes(file);
      if (stored.length > 0) {
        accept(ByteString.copyFrom(stored), Json.read(stored, Catalog.class));
      }
      setLastAppliedTermIndex(snapshot.getTermIndex());
    }
  }

  private void accept(ByteString text, Catalog catalog) {
    json = text;
    version = catalog.version();
    lostNodes = catalog.lostNodes().size();
    onChange.accept(catalog);
  }
}
