package dev.millrace.server.main;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells systemd that the process is ready, if {@code supervised} asks for that. Java has no Unix
 * datagram sockets, so the program {@code systemd-notify} sends the message.
 */
public final class ServiceManager {
  private static final Logger LOG = LoggerFactory.getLogger(ServiceManager.class);
  private static final int PATIENCE_SECONDS = 10;

  private ServiceManager() {}

  /** Call it once clients can connect. A failure is only logged. */
  public static void announceReady(Settings settings) {
    String mode = settings.get(Directives.SUPERVISED);
    if (settings.isSupervisedBySystemd()) {
      notifySystemd();
    } else if (mode.equals("systemd")) {
      LOG.warn(
          "supervised is systemd, but NOTIFY_SOCKET is not set; does the unit lack Type=notify?");
    } else if (mode.equals("upstart")) {
      LOG.warn("Millrace does not signal Upstart; remove 'expect stop' from its job");
    }
  }

  private static void notifySystemd() {
    try {
      Process notifier =
          new ProcessBuilder("systemd-notify", "--ready", "--status=Ready to accept connections")
              .inheritIO()
              .start();
      if (notifier.waitFor(PATIENCE_SECONDS, SECONDS) && notifier.exitValue() == 0) {
        LOG.info("Told systemd that Millrace is ready. Its unit needs NotifyAccess=all");
      } else {
        notifier.destroy();
        LOG.warn("Cannot tell systemd that Millrace is ready: systemd-notify failed");
      }
    } catch (IOException e) {
      LOG.warn("Cannot tell systemd that Millrace is ready: {}", e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
