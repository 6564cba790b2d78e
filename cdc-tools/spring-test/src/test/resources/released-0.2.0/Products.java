package shop;

import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;

@Repository
public class Products {
    private final JdbcTemplate jdbc;

    Products(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @Cacheable(cacheNames = "products", sync = true)
    public String nameOf(long id) {
        return jdbc.queryForObject("select name from products where id = ?", String.class, id);
    }
}
