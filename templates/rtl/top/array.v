    {{ name }}_array #(
        .PES(PES), .PE_INDEX_BITS(PE_INDEX_BITS), .BATCH_SIZE(BATCH_SIZE), .FEATURE_BITS(FEATURE_BITS),
        .GUARD_BITS({{ design.widths().gram_fraction - 2 * design.widths().feature_fraction + u32::from(design.is_online()) }}), .OPERAND_BITS(OPERAND_BITS), .WORD_BITS(WORD_BITS), .SUM_BITS(SCALAR_BITS),
        .NARROW_WORD_BITS({{ design.widths().narrow_word }}), .DEPTH(MEMORY_DEPTH), .BANK_DEPTH({{ layout.get_bank_depth().unwrap_or(0) }}), .ADDRESS_BITS(ADDRESS_BITS),
        .CROSS_BASE({{ layout.cross.base }}), .CROSS_WORDS({{ spec.count_cross_rows() }} * BLOCKS), .PENDING_OFFSET({{ schedule.pending_row }} * BLOCKS), .WIDE_DEPTH({{ schedule.wide_depth }}),
        .COMPACT(COMPACT), .DISTRIBUTED(DISTRIBUTED_RAM), .SPRAM({% if spec.spram %}1{% else %}0{% endif %})
    ) array (
        .clk(clk), .reset(reset), .address(batch_valid ? batch_address : address),
        .use_operand(use_operand | batch_use_operand), .chain(chain), .hold(hold), .pass(pass | batch_pass),
        .select_one(select_one), .read_index(read_index_in_array), .use_addend(use_addend | {2{accumulate}}), .round(round),
        .shift(shift), .complement(complement), .dither(dither),
        .write(write_fields | {2{accumulate}}), .check_range(check_range),
        .update_gram(update_gram), .use_feature(use_feature), .lane(lane), .shift_staged(shift_staged), .load_row(load_row),
        .shift_column(shift_column), .staged_node(staged_node), .column_node(column_node),
        .broadcast(broadcast | batch_broadcast),
        .store(store), .store_index(store_index), .store_address(store_address), .store_data(store_data),
        .sum(array_sum), .overflow(set_overflow)
    );
