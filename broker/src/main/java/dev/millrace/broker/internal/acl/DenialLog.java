package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.RecentEntries;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The latest refusals, for {@code ACL LOG}. Only the engine's holder may call. */
public final class DenialLog {
  private static final int ENTRY_BYTES = Heap.objectBytes(220);
  private static final int MERGED_WITHIN_ENTRIES = 10;
  private static final long MERGED_WITHIN_MILLIS = 60_000;

  private final Engine engine;
  private final Function<Session, String> describeClient;
  private final RecentEntries<Entry> entries;
  private final Map<Denial.Reason, Long> counts = new EnumMap<>(Denial.Reason.class);
  private long nextId;

  /** What was refused, where and to whom. */
  public record Event(Denial.Reason reason, String object, String context, String user) {}

  /** An event and its repeats. */
  public record Entry(
      long id, Event event, long count, String client, long createdMillis, long updatedMillis) {
    private long heapBytes() {
      return (long) ENTRY_BYTES + client.length() + event.object.length() + event.user.length();
    }
  }

  public DenialLog(Engine engine, Function<Session, String> describeClient) {
    this.engine = engine;
    entries = new RecentEntries<>(engine.settings(), Entry::heapBytes);
    this.describeClient = describeClient;
  }

  /** Newest first. */
  public List<Entry> latest(long limit) {
    return entries.newestFirst().limit(limit).toList();
  }

  public void clear() {
    entries.clear();
  }

  public long count(Denial.Reason reason) {
    return counts.getOrDefault(reason, 0L);
  }

  public void resetCounts() {
    counts.clear();
  }

  void add(Session session, String user, Denial denial, Restrictions.Stage stage) {
    counts.merge(denial.reason(), 1L, Long::sum);
    boolean inTransaction = stage == Restrictions.Stage.EXEC || session.isInTransaction();
    String context =
        stage == Restrictions.Stage.SCRIPT ? "lua" : inTransaction ? "multi" : "toplevel";
    Event event = new Event(denial.reason(), denial.object(), context, user);
    String client = Denial.shorten(describeClient.apply(session.principal()));
    long nowMillis = engine.keyspace().stepClock().nowMillis();
    Entry earlier = takeRecent(event, nowMillis);
    entries.add(
        earlier == null
            ? new Entry(nextId++, event, 1, client, nowMillis, nowMillis)
            : new Entry(
                earlier.id, event, earlier.count + 1, client, earlier.createdMillis, nowMillis),
        engine.settings().get(Directives.ACLLOG_MAX_LEN));
  }

  private @Nullable Entry takeRecent(Event event, long nowMillis) {
    for (Entry entry : latest(MERGED_WITHIN_ENTRIES)) {
      if (entry.event.equals(event) && nowMillis - entry.updatedMillis <= MERGED_WITHIN_MILLIS) {
        entries.remove(entry);
        return entry;
      }
    }
    return null;
  }
}
