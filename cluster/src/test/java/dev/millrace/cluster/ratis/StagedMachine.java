package dev.millrace.cluster.ratis;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.util.LifeCycle;

/** Holds Ratis's applying thread in its first entry or snapshot, until a test gives the outcome. */
final class StagedMachine extends DurableMachine {
  final CompletableFuture<Void> held = new CompletableFuture<>();
  final CompletableFuture<Void> outcome = new CompletableFuture<>();

  /** Completes as that thread ends. */
  final CompletableFuture<Void> ended = new CompletableFuture<>();

  volatile boolean diskIsFull;

  private final SimpleStateMachineStorage storage = new SimpleStateMachineStorage();

  @Override
  public void initialize(RaftServer server, RaftGroupId group, RaftStorage raft)
      throws IOException {
    super.initialize(server, group, raft);
    storage.init(raft);
  }

  @Override
  public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
    hold();
    return super.applyTransaction(transaction);
  }

  @Override
  public void reinitialize() throws IOException {
    super.reinitialize();
    hold();
    setLastAppliedTermIndex(storage.loadLatestSnapshot().getTermIndex());
  }

  @Override
  public CompletableFuture<Void> flush(long index) {
    return diskIsFull
        ? CompletableFuture.failedFuture(new IOException("no room"))
        : super.flush(index);
  }

  @Override
  public long takeSnapshot() throws IOException {
    if (diskIsFull) {
      throw new IllegalStateException("no room");
    }
    return super.takeSnapshot();
  }

  @Override
  public LifeCycle.State getLifeCycleState() {
    return LifeCycle.State.PAUSED;
  }

  @Override
  public StateMachineStorage getStateMachineStorage() {
    return storage;
  }

  @Override
  public void close() {
    ended.complete(null);
  }

  private void hold() {
    held.complete(null);
    try {
      outcome.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e;
    }
  }
}
