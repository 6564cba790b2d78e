<?xml version="1.0" encoding="UTF-8"?>
<changes table="shop.items">
<change position="000000000003-0000000001-b923df595ed376d9-5b778c25" transaction="3" committedAt="2027-01-01T11:36:12.693649Z" op="insert"><after><cell name="id">2</cell><cell name="name">streamed</cell><cell name="note">noted</cell></after></change>
</changes>
