package shop;

import java.util.stream.LongStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** One of several processes. It prints the names of the products, as its cache has them, whenever they change. */
@SpringBootApplication
public class Replica {
    public static void main(String[] args) throws InterruptedException {
        ProductNames cache = SpringApplication.run(Replica.class, args).getBean(ProductNames.class);
        for (String shown = ""; ; Thread.sleep(20)) {
            try {
                String names = LongStream.rangeClosed(1, 3)
                        .mapToObj(cache::nameOf)
                        .toList()
                        .toString();
                if (!names.equals(shown)) {
                    System.out.println("Names: " + names);
                }
                shown = names;
            } catch (RuntimeException lostConnection) {
                System.out.println("The database is out of reach");
            }
        }
    }
}
