package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.ADMIN;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.NO_ASYNC_LOADING;
import static dev.millrace.broker.internal.command.Flag.NO_MULTI;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.DiskStatus;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.rdb.DumpFile;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.script.Scripting;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * {@code SAVE}, {@code BGSAVE} and the like. They all ask the journal for a snapshot, during which
 * other clients go on. A memory-only broker writes an RDB file instead.
 */
final class Snapshots {
  private static final String UNDER_WAY = "ERR Background save already in progress";

  private final Engine engine;
  private final Journal journal;
  private final long startedMillis;
  private final List<Call> saving = new ArrayList<>();

  /**
   * The calls that came during an automatic snapshot. It may lack their clients' writes, so they
   * wait for the next.
   */
  private final List<Call> savingNext = new ArrayList<>();

  /** Whether a client has asked for the snapshot under way. */
  private boolean requested;

  /** Null unless the broker is memory-only, and has a directory. */
  private @Nullable DumpFile dumpFile;

  private boolean scheduled;
  private long savedChanges;
  private long lastDurationSeconds = -1;

  Snapshots(Engine engine) {
    this.engine = engine;
    journal = engine.journal();
    startedMillis = engine.clock().wallMillis();
  }

  void install(Scripting scripting) {
    if (!journal.keepsRecords() && DumpFile.isNamed(engine.settings())) {
      dumpFile = new DumpFile(engine, scripting, this::onSnapshotEnd);
    }
    journal.afterEachSnapshot(() -> engine.run(this::onSnapshotEnd));
    engine.storedState().onRestored(() -> savedChanges = engine.keyspace().stats().changes());
    CommandTable.Family family = engine.commands().family(Group.SERVER);
    Flag[] flags = {ADMIN, NOSCRIPT, NO_ASYNC_LOADING};
    family
        .add("SAVE", 1, this::save)
        .summary("Takes a snapshot, and answers when it is on disk.")
        .flags(flags)
        .flags(NO_MULTI);
    family
        .add("BGSAVE", -1, this::saveInBackground)
        .syntax("[SCHEDULE]")
        .summary("Starts a snapshot.")
        .flags(flags);
    family
        .add("BGREWRITEAOF", 1, this::rewriteJournal)
        .summary("Starts a snapshot, which lets the older journal go.")
        .flags(flags);
    family
        .add("LASTSAVE", 1, call -> call.reply().integer(lastSaveSeconds()))
        .summary("Gives the Unix time of the newest snapshot.")
        .flags(LOADING, STALE, FAST)
        .categories(Category.ADMIN, Category.DANGEROUS);
  }

  void writeInfo(InfoText out) {
    JournalStatus status = status();
    String snapshotOutcome = status.lastSnapshotFailed() ? "err" : "ok";
    out.addFlag("loading", engine.status().isLoading());
    out.add("async_loading", 0);
    out.add("rdb_changes_since_last_save", engine.keyspace().stats().changes() - savedChanges);
    out.addFlag("rdb_bgsave_in_progress", status.snapshotRunning() || scheduled);
    out.add("rdb_last_save_time", lastSaveSeconds());
    out.add("rdb_last_bgsave_status", snapshotOutcome);
    out.add("rdb_saves", status.snapshotCount());
    long runningSeconds = status.snapshotRunning() ? secondsSinceFreeze() : -1;
    out.add("rdb_last_bgsave_time_sec", lastDurationSeconds);
    out.add("rdb_current_bgsave_time_sec", runningSeconds);
    out.add("aof_last_rewrite_time_sec", journal.keepsRecords() ? lastDurationSeconds : -1);
    out.add("aof_current_rewrite_time_sec", journal.keepsRecords() ? runningSeconds : -1);
    // These describe a forked process.
    out.addZeros(
        "rdb_last_cow_size aof_last_cow_size module_fork_in_progress module_fork_last_cow_size");
    out.addFlag("aof_enabled", journal.keepsRecords());
    out.addFlag("aof_rewrite_in_progress", journal.status().snapshotRunning());
    out.addFlag("aof_rewrite_scheduled", scheduled);
    out.add("aof_last_bgrewrite_status", snapshotOutcome);
    out.add("aof_rewrites", journal.status().snapshotCount());
    out.add(
        "aof_last_write_status",
        journal.writeRefusal() == null || engine.isFollower() ? "ok" : "err");
    if (journal.keepsRecords()) {
      out.add("aof_current_size", status.snapshotBytes() + status.logBytes());
      out.add("aof_base_size", status.snapshotBytes());
      out.add("aof_unsynced_bytes", status.unsyncedBytes());
    }
    BlockStore blocks = engine.keyspace().coldData().store();
    if (blocks != null) {
      out.add("block_files_size", blocks.fileBytes());
    }
    DiskStatus disk = journal.diskStatus();
    if (disk != null) {
      out.addBytes("used_disk", disk.usedBytes());
      out.addBytes("maxdisk", disk.limitBytes());
      out.add("disk_reserve", disk.reserveBytes());
      out.add("disk_headroom", disk.headroomBytes());
    }
  }

  private void save(Call call) {
    boolean started = start();
    if (!started && requested) {
      throw new ErrorReply(UNDER_WAY);
    }
    call.suspend();
    (started ? saving : savingNext).add(call);
    scheduled |= !started;
  }

  private void saveInBackground(Call call) {
    if (call.count() > 2 || (call.count() == 2 && !call.is(1, "SCHEDULE"))) {
      throw ErrorReply.syntax();
    }
    if (call.count() == 2 || call.isNested()) {
      call.reply().simple("Background saving " + startOrSchedule());
    } else if (start()) {
      call.reply().simple("Background saving started");
    } else {
      throw new ErrorReply(UNDER_WAY);
    }
  }

  private void rewriteJournal(Call call) {
    if (!journal.keepsRecords()) {
      throw new ErrorReply("ERR This broker keeps its data in memory only, so it has no journal");
    }
    call.reply().simple("Background append only file rewriting " + startOrSchedule());
  }

  /** For {@code SHUTDOWN SAVE}. A durable broker has stored everything already. */
  void saveBeforeShutdown() {
    if (dumpFile != null && !dumpFile.saveNow()) {
      throw new ErrorReply("ERR Errors trying to SHUTDOWN. Check logs.");
    }
  }

  private JournalStatus status() {
    return dumpFile == null ? journal.status() : dumpFile.status();
  }

  private String startOrSchedule() {
    scheduled = !start();
    return scheduled ? "scheduled" : "started";
  }

  private boolean start() {
    if (!journal.keepsRecords() && dumpFile == null) {
      throw new ErrorReply(
          "ERR This broker keeps its data in memory only, and needs dir and dbfilename to save it");
    }
    boolean started = dumpFile == null ? journal.startSnapshot() : dumpFile.start();
    requested |= started;
    if (started) {
      saving.addAll(savingNext);
      savingNext.clear();
    }
    return started;
  }

  private void onSnapshotEnd() {
    JournalStatus status = status();
    if (!status.lastSnapshotFailed()) {
      savedChanges = engine.keyspace().stats().changesAtFreeze();
    }
    // Another snapshot has begun since. A client may be waiting for that one, so all are answered
    // when it ends.
    if (status.snapshotRunning()) {
      return;
    }
    lastDurationSeconds = secondsSinceFreeze();
    Consumer<ReplySink> outcome =
        status.lastSnapshotFailed()
            ? sink -> sink.error("ERR The snapshot failed; the log says why")
            : ReplySink::ok;
    saving.forEach(call -> call.resume(outcome));
    saving.clear();
    requested = false;
    scheduled = scheduled && !start();
  }

  private long secondsSinceFreeze() {
    return NANOSECONDS.toSeconds(
        engine.clock().monotonicNanos() - engine.keyspace().stats().frozenAtNanos());
  }

  private long lastSaveSeconds() {
    return MILLISECONDS.toSeconds(
        journal.keepsRecords() || dumpFile != null ? status().lastSnapshotMillis() : startedMillis);
  }
}
