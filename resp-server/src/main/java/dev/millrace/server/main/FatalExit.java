package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends the process when a vital thread dies, so that a supervisor can start it again.
 *
 * <p>It halts, because an orderly stop would wait for the dead thread. That is a crash, which loses
 * nothing acknowledged. Everything that it needs is allocated beforehand, as the heap may be
 * exhausted.
 */
public final class FatalExit {
  private static final String NOTICE = "A vital thread has died, so the process ends";

  private final byte[] notice = (NOTICE + ". The heap is exhausted\n").getBytes(UTF_8);
  private final FileOutputStream standardError = new FileOutputStream(FileDescriptor.err);
  private final Logger log = LoggerFactory.getLogger(FatalExit.class);
  private final Runtime runtime = Runtime.getRuntime();
  private final int code = Exit.FAILED.code;
  private final Settings settings;

  private FatalExit(Settings settings) {
    this.settings = settings;
  }

  /** Call it once logging has started. */
  public static void watch(Vitals vitals, Settings settings) {
    vitals.onFailure(new FatalExit(settings)::halt);
  }

  private void halt(Throwable cause) {
    try {
      report(cause);
      ProcessSetup.deletePidFile(settings);
    } catch (IOException ignored) {
      // The failure could not be reported, and there is no other place to report that.
    } finally {
      runtime.halt(code);
    }
  }

  private void report(Throwable cause) throws IOException {
    try {
      log.error(NOTICE, cause);
      if (settings.file(Directives.LOGFILE) != null) {
        System.err.println(NOTICE + ": " + cause);
      }
    } catch (VirtualMachineError | LinkageError noHeap) {
      standardError.write(notice);
    }
  }
}
