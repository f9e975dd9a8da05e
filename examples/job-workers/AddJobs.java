import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobOutcome;
import dev.millrace.client.JobQueue;
import java.time.Duration;

/** Adds a job for each argument, and prints how the job ended. */
public class AddJobs {
  record Text(String text, int pauseSeconds) {}

  record Count(String tenant, int words) {}

  public static void main(String[] texts) throws Exception {
    String url = System.getenv().getOrDefault("REDIS_URL", "redis://localhost:6379");
    try (JobClient client = JobClient.connect(url)) {
      JobQueue<Text> queue = client.queue("word-counts", Text.class);
      JobOptions options = JobOptions.defaults().header("tenant", "acme").attempts(2);
      for (String text : texts) {
        String id = queue.add(new Text(text, 0), options);
        JobOutcome outcome = queue.await(id, Duration.ofMinutes(1));
        System.out.println(
            outcome
                .result(Count.class)
                .map(count -> count.words() + " words for " + count.tenant())
                .orElseGet(() -> "failed: " + outcome.error().orElse("the job is gone")));
      }
    }
  }
}
