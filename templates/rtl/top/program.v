    wire [PROGRAM_ADDRESS_BITS-1:0] program_counter, scalar_rom_address;
    wire [{{ sequencer_word_bits - 1 }}:0]                     sequencer_word;
    wire [{{ scalar_word_bits - 1 }}:0]                     scalar_word;
    wire                            set_indefinite, set_overflow, set_saturated, word_offered;
    wire                            element_valid, is_first_element, is_last_pass, is_offer, is_store, broadcast_read;
    wire                            ends_block, bypasses_array;
    wire [INDEX_BITS-1:0]           inner, outer;
    wire [VECTOR_ADDRESS_BITS-1:0]  broadcast_address;
    wire [ADDRESS_BITS-1:0]         address, store_address;
    wire                            chain, hold, select_one, round;
    wire                            shift, complement, dither, check_range;
    wire [2:0]                      pass;
    wire [1:0]                      use_operand, use_addend, write_fields, store;
    wire [PE_INDEX_BITS-1:0]        read_index_in_array, store_index;
    wire [OPERAND_BITS-1:0]         broadcast;
    wire [WORD_BITS-1:0]            store_data;
    wire [SCALAR_BITS-1:0]          array_sum;
{% if spec.compact %}
    wire [PROGRAM_ADDRESS_BITS-1:0] sequencer_index, scalar_index;

    {{ name }}_index_rom index_rom (.clk(clk), .address(program_counter), .data({sequencer_index, scalar_index}));
    {{ name }}_sequencer_rom sequencer_rom (.clk(clk), .address(sequencer_index), .data(sequencer_word));
{%- else %}
    {{ name }}_sequencer_rom sequencer_rom (.clk(clk), .address(program_counter), .data(sequencer_word));
{%- endif %}
    {{ name }}_scalar_rom scalar_rom (.clk(clk), .address(scalar_rom_address), .data(scalar_word));

    {{ name }}_sequencer #(
        .PES(PES), .NODES(NODES), .RANK(PRECONDITIONER_RANK), .PASSES(PASSES), .ONLINE(ONLINE), .SOLVER_STRIDE(SOLVER_STRIDE),
        .BANK_OFFSET(OUTPUTS * BLOCKS), .PE_INDEX_BITS(PE_INDEX_BITS), .BLOCK_BITS(BLOCK_BITS), .INDEX_BITS(INDEX_BITS),
        .WAIT_BITS({{ fields.wait }}), .ADDRESS_BITS(ADDRESS_BITS), .VECTOR_ADDRESS_BITS(VECTOR_ADDRESS_BITS),
        .PROGRAM_ADDRESS_BITS(PROGRAM_ADDRESS_BITS), .COMPACT(COMPACT), .TRANSFER_GAP({{ crate::microcode::timing::get_transfer_gap(design) }})
    ) sequencer (
        .clk(clk), .reset(reset), .start(start), .entry(entry), .is_abort(aborts_routine), .done(routine_done),
        .outcome(routine_outcome), .program_counter(program_counter), .rom_data(sequencer_word),
        .weight_bank(routine_bank), .forget_amount(argument), .forget_count(forget_count), .is_empty(is_empty),
        .clear_iterations(starts_solve), .iteration_limit(iteration_limit), .iterations(iterations),
        .is_negative(accumulator[SCALAR_BITS-1]), .set_flags({set_indefinite, set_overflow, set_saturated}),
        .is_array_claimed(is_array_claimed), .holds_array(holds_array), .commits(commits),
        .word_offered(word_offered), .word_ready(status_word_ready), .advance(advance),
        .element_valid(element_valid), .is_first_element(is_first_element), .is_last_block(is_last_pass),
        .ends_block(ends_block), .bypasses_array(bypasses_array), .is_offer(is_offer), .is_store(is_store), .inner(inner), .outer(outer),
        .broadcast_read_3(broadcast_read), .broadcast_address_3(broadcast_address),
        .address(address), .use_operand(use_operand), .chain(chain), .hold(hold),
        .pass(pass), .select_one(select_one), .read_index(read_index_in_array),
        .use_addend(use_addend), .round(round), .shift(shift), .complement(complement), .dither(dither),
        .write(write_fields), .check_range(check_range)
    );

    {{ name }}_scalar_unit #(
        .PES(PES), .NODES(NODES), .SOURCE_STAGE(SUM_STAGE), .SCALAR_BITS(SCALAR_BITS), .WORD_BITS(WORD_BITS),
        .OPERAND_BITS(OPERAND_BITS), .WEIGHT_BITS(WEIGHT_BITS), .SHIFT_BITS({{ design.widths().shift }}), .SQUARE_SHIFT({{ design.widths().square_shift }}),
        .SOLVER_STRIDE(SOLVER_STRIDE), .BANK_OFFSET(OUTPUTS * BLOCKS), .VECTOR_DEPTH({{ layout.vector_depth }}), .OUTPUT_SHIFT({{ layout.output_shift }}),
        .EXPONENT_COUNT(NODES + OUTPUTS), .DISTRIBUTED(DISTRIBUTED_RAM), .COMPACT(COMPACT),
        .PE_INDEX_BITS(PE_INDEX_BITS), .BLOCK_BITS(BLOCK_BITS), .INDEX_BITS(INDEX_BITS),
        .ADDRESS_BITS(ADDRESS_BITS), .VECTOR_ADDRESS_BITS(VECTOR_ADDRESS_BITS),
        .PROGRAM_ADDRESS_BITS(PROGRAM_ADDRESS_BITS), .IMMEDIATE_BITS({{ fields.immediate }})
    ) scalar_unit (
        .clk(clk), .reset(reset), .element_valid(element_valid), .is_first_element(is_first_element),
        .is_last_block(is_last_pass), .is_offer(is_offer), .is_store(is_store), .inner(inner), .outer(outer),
        .ends_block(ends_block), .bypasses_array(bypasses_array),
        .program_counter({% if spec.compact %}scalar_index{% else %}program_counter{% endif %}), .rom_address(scalar_rom_address), .rom_data(scalar_word),
        .array_sum(array_sum), .ridge(ridge), .tolerance(tolerance), .host_data(data[WORD_BITS-1:0]),
        .weight_bank(routine_bank), .broadcast_read(broadcast_read), .broadcast_address(broadcast_address),
        .broadcast(broadcast), .accumulator(accumulator), .word_offered(word_offered), .set_saturated(set_saturated),
        .set_indefinite(set_indefinite), .store(store), .store_index(store_index), .store_address(store_address),
        .store_data(store_data)
    );
