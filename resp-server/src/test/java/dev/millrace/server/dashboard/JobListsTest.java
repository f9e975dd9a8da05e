package dev.millrace.server.dashboard;

import static dev.millrace.server.dashboard.Http.HOST;
import static dev.millrace.server.dashboard.Http.OWN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.server.dashboard.Http.Answer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Following the pages of a list gives each of its jobs once. */
class JobListsTest {
  private static final Pattern ID = Pattern.compile("\"id\":\"(j\\d+)\"");
  private static final Pattern NEXT = Pattern.compile("\"next\":\"([^\"]+)\"");

  private final Broker broker = Broker.inMemory();
  private final Dashboard dashboard = Dashboard.start(broker);

  @AfterEach
  void close() {
    dashboard.close();
    broker.close();
  }

  @Test
  void aSearchGoesThroughTheStatesOfBothKindsOfQueue() {
    List<String> waiting = new ArrayList<>();
    List<String> delayed = new ArrayList<>();
    for (int i = 0; i < 700; i++) {
      String id = "j" + i;
      String payload = i % 3 == 0 ? "a Needle" : "hay";
      broker.call("HSET", "bull:q:" + id, "data", payload, "timestamp", 1);
      if (i % 2 == 0) {
        broker.call("JOB.ADD", "q", payload, "ID", id);
        broker.call("LPUSH", "bull:q:wait", id);
      } else {
        broker.call("JOB.ADD", "q", payload, "ID", id, "DELAY", 3_600_000 + i);
        broker.call("ZADD", "bull:q:delayed", i, id);
      }
      if (i % 3 == 0) {
        (i % 2 == 0 ? waiting : delayed).add(id);
      }
    }
    for (String queue : List.of("queue=q", "queue=bull:q&bullmq=yes")) {
      List<String> found = follow("jobs?text=needle&" + queue, "from");
      assertThat(found.subList(0, waiting.size())).isEqualTo(waiting);
      assertThat(found.subList(waiting.size(), found.size())).isEqualTo(delayed);
      assertThat(follow("jobs?state=waiting&" + queue, "from"))
          .hasSize(350)
          .doesNotHaveDuplicates();
      assertThat(ask("jobs?state=waiting&from=waiting:x&" + queue).status()).isEqualTo(400);
    }
  }

  @Test
  void aLargeParentOfBullMqsListsItsUnfinishedChildrenFirst() {
    broker.call("HSET", "bull:q:root", "timestamp", 1);
    for (int i = 0; i < 600; i++) {
      broker.call("HSET", "bull:q:root:processed", "bull:q:j" + i, "1");
      broker.call("SADD", "bull:q:root:dependencies", "bull:q:j" + (1000 + i));
    }
    broker.call("ZADD", "bull:q:root:unsuccessful", 1, "bull:q:j5000");

    List<String> children = follow("flow?queue=bull:q&bullmq=yes&id=root", "children");

    assertThat(children).hasSize(1201).doesNotHaveDuplicates().startsWith("j5000");
    assertThat(children.subList(1, 601)).allMatch(id -> id.length() == "j1000".length());
  }

  @Test
  void aCountOfBullMqsThatIsDeniedIsLeftOutOfTheMetrics() {
    broker.call("HSET", "bull:q:meta", "opts.maxLenEvents", 1);
    broker.call("ZADD", "bull:q:failed", 1, "j1");
    broker.call("ACL", "SETUSER", "default", "-zcard");

    assertThat(Http.ask(dashboard.port(), "GET /metrics", HOST).body())
        .contains("queue=\"bull:q\",state=\"active\"} 0")
        .doesNotContain("queue=\"bull:q\",state=\"failed\"");
  }

  private List<String> follow(String list, String cursorName) {
    List<String> ids = new ArrayList<>();
    for (String cursor = ""; ; ) {
      Answer page = ask(list + "&" + cursorName + "=" + cursor);
      assertThat(page.status()).as(page.body()).isEqualTo(200);
      ID.matcher(page.body()).results().forEach(id -> ids.add(id.group(1)));
      Matcher next = NEXT.matcher(page.body());
      if (!next.find()) {
        return ids;
      }
      cursor = next.group(1);
    }
  }

  private Answer ask(String list) {
    return Http.ask(dashboard.port(), "GET /api/" + list, HOST, OWN);
  }
}
