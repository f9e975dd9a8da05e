package dev.millrace.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Checks SCAN and its kin. Pages may differ, so it follows both cursors to the end. */
final class Scans {
  private static final int MAX_PAGES = 10_000;

  private Scans() {}

  static boolean covers(Command command) {
    return command.is("scan", "sscan", "hscan", "zscan");
  }

  static void check(Client redis, Client millrace, Command command, Replies firstPages)
      throws IOException {
    if (firstPages.redis().isAggregate()) {
      assertThat(follow(millrace, command, firstPages.millrace()))
          .as("all pages of %s", command)
          .isEqualTo(follow(redis, command, firstPages.redis()));
    }
  }

  private static Set<List<Frame>> follow(Client client, Command command, Frame firstPage)
      throws IOException {
    int width = command.is("zscan") || (command.is("hscan") && !omitsValues(command)) ? 2 : 1;
    Frame page = firstPage;
    List<Frame> found = new ArrayList<>(page.item(1).items());
    for (int pages = 1; !page.item(0).equals(Frame.scalar('$', "0")); pages++) {
      assertThat(pages).as("pages of %s", command).isLessThan(MAX_PAGES);
      client.run(command.with(command.is("scan") ? 1 : 2, page.item(0).text()));
      page = client.collect().reply();
      found.addAll(page.item(1).items());
    }
    if (command.is("zscan")) {
      for (int i = 1; i < found.size(); i += 2) {
        found.set(i, asExactNumber(found.get(i)));
      }
    }
    return new HashSet<>(page.withItems(found).groups(width));
  }

  /** Redis spells a score with the fewest digits in a small set, and with 17 in a large one. */
  private static Frame asExactNumber(Frame score) {
    double value = Double.parseDouble(score.text().replace("inf", "Infinity"));
    return Frame.scalar(score.type(), Double.toString(value));
  }

  private static boolean omitsValues(Command command) {
    for (int i = 3; i < command.size(); i += 2) {
      if (command.word(i).equalsIgnoreCase("NOVALUES")) {
        return true;
      }
    }
    return false;
  }
}
