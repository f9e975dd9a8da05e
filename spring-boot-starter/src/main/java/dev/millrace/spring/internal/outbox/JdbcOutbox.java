package dev.millrace.spring.internal.outbox;

import static java.util.Objects.requireNonNull;

import dev.millrace.client.internal.outbox.Outbox;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Writes a client's commands to the table in the caller's Spring transaction. A row is inserted at
 * once, so that it is undone with a savepoint as any other write is.
 */
public final class JdbcOutbox implements Outbox {
  private final OutboxTable table;
  private final OutboxRelay relay;

  /** The transactions that have committed rows, by the connections that they may still hold. */
  private final Set<ConnectionHolder> committed =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private volatile boolean commitsWait;

  public JdbcOutbox(OutboxTable table, OutboxRelay relay) {
    this.table = table;
    this.relay = relay;
  }

  /**
   * Makes each commit return only once its jobs have been sent, so that a test can look for them.
   */
  public void makeCommitsWait() {
    commitsWait = true;
  }

  /**
   * The callbacks that follow a commit count as a part of it if it has rows. Their jobs must not
   * overtake those, and they cannot wait for the relay while they hold a connection of its pool.
   */
  @Override
  public boolean isInTransaction() {
    if (!TransactionSynchronizationManager.isActualTransactionActive()
        || TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
      return false;
    }
    ConnectionHolder holder = table.transactionsConnection();
    if (!TransactionSynchronizationManager.isSynchronizationActive()) {
      return committed.contains(holder);
    }
    if (holder == null) {
      throw new IllegalStateException(
          "this transaction is not on the outbox's DataSource, so a job cannot join it; add the job"
              + " outside it, or set millrace.outbox.data-source or millrace.outbox.enabled=false");
    }
    return true;
  }

  @Override
  public void store(String key, @Nullable String group, Request request) {
    long id = table.insert(key, group, Row.encode(request));
    if (TransactionSynchronizationManager.isSynchronizationActive()) {
      currentWrites().add(key, id);
    } else {
      commitLateRows();
      send(Set.of(key));
    }
  }

  @Override
  public void awaitOwn(String key) {
    CompletableFuture<Void> round = relay.unsent(key);
    if (round != null && !TransactionSynchronizationManager.isActualTransactionActive()) {
      MillraceException.await(round);
    }
  }

  @Override
  public void awaitAll(String key) {
    if (table.hasRows(key)) {
      MillraceException.await(relay.send(key));
    }
  }

  /** Spring still shows a transaction to the callbacks after its commit, but commits no more. */
  private void commitLateRows() {
    Connection connection = requireNonNull(table.transactionsConnection()).getConnection();
    try {
      if (!connection.getAutoCommit()) {
        connection.commit();
      }
    } catch (SQLException e) {
      throw new UncategorizedSQLException("commit", null, e);
    }
  }

  private void send(Set<String> keys) {
    committed.add(requireNonNull(table.transactionsConnection()));
    keys.forEach(relay::committed);
    if (commitsWait) {
      relay.settle();
    }
  }

  private Writes currentWrites() {
    for (TransactionSynchronization each :
        TransactionSynchronizationManager.getSynchronizations()) {
      if (each instanceof Writes writes) {
        return writes;
      }
    }
    Writes writes = new Writes();
    TransactionSynchronizationManager.registerSynchronization(writes);
    return writes;
  }

  /** The rows of one transaction. */
  private final class Writes implements TransactionSynchronization {
    final List<Long> ids = new ArrayList<>();
    final Set<String> keys = new HashSet<>();

    /** Whether all of them are known to have been written before the commit. */
    boolean precedeCommit;

    boolean allSent;

    void add(String key, long id) {
      ids.add(id);
      keys.add(key);
      precedeCommit = false;
      allSent = false;
    }

    /**
     * A transaction may add a job, then wait for another's lock, and so commit after that one. With
     * new ids its rows follow those of every transaction that it has waited for or read from.
     */
    @Override
    public void beforeCommit(boolean readOnly) {
      table.moveToEnd(ids);
    }

    @Override
    public void beforeCompletion() {
      precedeCommit = true;
    }

    @Override
    public void afterCommit() {
      send(keys);
      allSent = precedeCommit;
    }

    /** Rows may have come later, and Spring skips afterCommit once another callback has thrown. */
    @Override
    public void afterCompletion(int status) {
      if (status == STATUS_COMMITTED && !allSent) {
        commitLateRows();
        send(keys);
      }
    }
  }
}
