package guide;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.spring.JobListener;
import dev.millrace.spring.RecurringJob;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Signups {
  record Welcome(String address) {}

  private final JdbcTemplate jdbc;
  private final JobQueue<Welcome> welcomes;

  Signups(JdbcTemplate jdbc, JobClient jobs) {
    this.jdbc = jdbc;
    this.welcomes = jobs.queue("welcome", Welcome.class);
  }

  @Transactional
  void signUp(String address) {
    welcomes.add(new Welcome(address)); // It is sent only if the transaction commits.
    jdbc.update("INSERT INTO users VALUES (?, FALSE)", address);
  }

  @JobListener("welcome")
  void welcome(Welcome job) {
    jdbc.update("UPDATE users SET welcomed = TRUE WHERE address = ?", job.address());
  }

  @RecurringJob(value = "purge", cron = "0 3 * * *", zone = "Europe/Paris")
  void purge() {
    jdbc.update("DELETE FROM users WHERE NOT welcomed");
  }
}
