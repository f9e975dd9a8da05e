package dev.millrace.spring.internal.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.spring.internal.config.MillraceProperties;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHandle;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.SimpleConnectionHandle;
import org.springframework.jdbc.support.GeneratedKeyHolder;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionCallback;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The outbox's SQL. Each method joins the calling thread's transaction. */
public final class OutboxTable {
  private static final int MAX_ROWS = 200;
  private static final int MAX_BYTES = 4 << 20;
  private static final int MAX_REFUSAL_CHARS = 1000;

  /** The rows that may be sent. A refused row holds back the later rows of its group. */
  private static final String HEAD =
      """
      SELECT id, group_hash, command, producer, serial_number FROM %1$s
      WHERE queue_key = ? AND refusal IS NULL
      AND (group_hash IS NULL OR producer IS NOT NULL OR group_hash NOT IN (
        SELECT group_hash FROM %1$s
        WHERE queue_key = ? AND refusal IS NOT NULL AND group_hash IS NOT NULL))
      ORDER BY id LIMIT %2$d""";

  /**
   * The oldest rows of a key.
   *
   * @param whole whether the key has no further row that may be sent
   */
  record Head(List<Row> rows, boolean whole) {}

  /** How many rows wait to be sent, and how many the broker has refused for good. */
  public record Backlog(long waiting, long refused) {}

  /** It is a subclass only because Spring keeps this question protected. */
  @SuppressWarnings("serial") // It is never serialized.
  private static final class Manager extends JdbcTransactionManager {
    Manager(DataSource dataSource) {
      super(dataSource);
    }

    boolean hasTransaction() {
      return isExistingTransaction(doGetTransaction());
    }
  }

  private final DataSource dataSource;
  private final Manager manager;
  private final JdbcTemplate jdbc;
  private final TransactionTemplate transactions;
  private final String name;

  public OutboxTable(DataSource dataSource, MillraceProperties.Outbox settings) {
    this.dataSource = dataSource;
    jdbc = new JdbcTemplate(dataSource);
    // It keeps a backlog of large payloads from being read all at once.
    jdbc.setFetchSize(50);
    manager = new Manager(dataSource);
    transactions = new TransactionTemplate(manager);
    name = settings.table();
    OutboxSchema.prepare(jdbc, transactions, settings);
  }

  /**
   * The connection of the calling thread's transaction, or null if that is not on this database. A
   * transaction elsewhere also holds a connection once it has read here, but never commits it.
   */
  @Nullable ConnectionHolder transactionsConnection() {
    if (TransactionSynchronizationManager.getResource(dataSource)
        instanceof ConnectionHolder holder) {
      // JPA lends its connection through a handle of its own.
      ConnectionHandle handle = holder.getConnectionHandle();
      boolean isLent = handle != null && !(handle instanceof SimpleConnectionHandle);
      return isLent || manager.hasTransaction() ? holder : null;
    }
    return null;
  }

  /** Runs {@code work} in a transaction, since a pool may not commit by itself. */
  <T> T transact(TransactionCallback<T> work) {
    return requireNonNull(transactions.execute(work));
  }

  void transact(Runnable work) {
    transactions.executeWithoutResult(unused -> work.run());
  }

  /** Returns the row's id. */
  long insert(String key, @Nullable String group, byte[] command) {
    GeneratedKeyHolder id = new GeneratedKeyHolder();
    jdbc.update(
        connection -> {
          PreparedStatement insert =
              connection.prepareStatement(
                  "INSERT INTO " + name + " (queue_key, group_hash, command) VALUES (?, ?, ?)",
                  new String[] {"id"});
          insert.setString(1, key);
          insert.setObject(2, group == null ? null : hash(group), Types.BIGINT);
          insert.setBytes(3, command);
          return insert;
        },
        id);
    return requireNonNull(id.getKey()).longValue();
  }

  /** Gives those of the rows that still exist new ids, in this order and above all others. */
  void moveToEnd(List<Long> ids) {
    List<Object[]> each = ids.stream().map(id -> new Object[] {id}).toList();
    String columns = "queue_key, group_hash, command";
    jdbc.batchUpdate(
        "INSERT INTO %1$s (%2$s) SELECT %2$s FROM %1$s WHERE id = ?".formatted(name, columns),
        each);
    jdbc.batchUpdate("DELETE FROM " + name + " WHERE id = ?", each);
  }

  Head head(String key) {
    return requireNonNull(
        jdbc.query(HEAD.formatted(name, MAX_ROWS), OutboxTable::readHead, key, key));
  }

  boolean hasRows(String key) {
    String first = "SELECT id FROM " + name + " WHERE queue_key = ? AND refusal IS NULL LIMIT 1";
    return !jdbc.queryForList(first, key).isEmpty();
  }

  Map<String, Backlog> backlogs() {
    Map<String, Backlog> byKey = new HashMap<>();
    jdbc.query(
        "SELECT queue_key, COUNT(*), COUNT(refusal) FROM " + name + " GROUP BY queue_key",
        row -> {
          byKey.put(row.getString(1), new Backlog(row.getLong(2) - row.getLong(3), row.getLong(3)));
        });
    return byKey;
  }

  /** Stores the rows' claims. False if another relay has got to one of them first. */
  boolean claim(List<Row> claimed) {
    int[] counts =
        jdbc.batchUpdate(
            "UPDATE %s SET producer = ?, serial_number = ? WHERE id = ? AND producer IS NULL AND refusal IS NULL"
                .formatted(name),
            claimed.stream()
                .map(row -> new Object[] {row.producer(), row.serial(), row.id()})
                .toList());
    // A driver may run a batch without saying what each statement changed.
    return Arrays.stream(counts).allMatch(count -> count == 1)
        || (Arrays.stream(counts).noneMatch(count -> count == 0) && holdsAll(claimed));
  }

  /** Deletes rows that have been sent, unless they have lost that claim meanwhile. */
  void deleteSent(List<Row> sent) {
    jdbc.batchUpdate(
        "DELETE FROM " + name + " WHERE id = ? AND producer = ? AND serial_number = ?",
        sent.stream().map(row -> new Object[] {row.id(), row.producer(), row.serial()}).toList());
  }

  /** False if the row has gone. Other relays wait here until the caller's transaction ends. */
  boolean delete(Row row) {
    return jdbc.update("DELETE FROM " + name + " WHERE id = ?", row.id()) == 1;
  }

  /**
   * Sets a row aside with the reason. It and the rows that it holds back lose their claims, since
   * the broker will take their serials as sent once a higher one has been.
   */
  void setAside(String key, Row row, String refusal) {
    if (row.groupHash() != null && row.producer() != null) {
      jdbc.update(
          "UPDATE %s SET producer = NULL WHERE queue_key = ? AND id > ? AND group_hash = ? AND producer = ?"
              .formatted(name),
          key,
          row.id(),
          row.groupHash(),
          row.producer());
    }
    String text = refusal.substring(0, Math.min(refusal.length(), MAX_REFUSAL_CHARS));
    jdbc.update(
        "UPDATE " + name + " SET producer = NULL, refusal = ? WHERE id = ?",
        text.replace('\0', ' '),
        row.id());
  }

  @Override
  public String toString() {
    return name;
  }

  private boolean holdsAll(List<Row> claimed) {
    Row first = claimed.get(0);
    String count = "SELECT COUNT(*) FROM " + name + " WHERE id BETWEEN ? AND ? AND producer = ?";
    long lastId = claimed.get(claimed.size() - 1).id();
    return Integer.valueOf(claimed.size())
        .equals(jdbc.queryForObject(count, Integer.class, first.id(), lastId, first.producer()));
  }

  private static Head readHead(ResultSet found) throws SQLException {
    List<Row> rows = new ArrayList<>();
    long bytes = 0;
    while (found.next()) {
      byte[] command = found.getBytes(3);
      bytes += command.length;
      if (bytes > MAX_BYTES && !rows.isEmpty()) {
        return new Head(rows, false);
      }
      rows.add(
          new Row(
              found.getLong(1),
              found.getObject(2, Long.class),
              Row.decode(command),
              found.getString(4),
              found.getLong(5)));
    }
    return new Head(rows, rows.size() < MAX_ROWS);
  }

  /** A group's key may be any text of any length, which a column could not always hold. */
  private static long hash(String group) {
    return UUID.nameUUIDFromBytes(group.getBytes(UTF_8)).getMostSignificantBits();
  }
}
